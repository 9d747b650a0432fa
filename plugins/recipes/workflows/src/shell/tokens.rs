//! Splits a shell script into words and operators.

/// A longer operator comes before any that it starts with.
const OPERATORS: &[&str] = &[
    "&&", "||", ";;", "<<<", "<<-", "<<", "&>>", "&>", "2>>", "2>&", "2>", "1>&", ">>", ">&", ">",
    "<", "|&", "|", "&", ";", "(", ")", "\n",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// This still has its quotes and its variables.
    Word(&'a str),
    Operator(&'static str),
}

/// Returns the tokens of a script, without its comments and the texts of its here-documents.
pub fn tokens(script: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut document_ends = Vec::new();
    let mut rest = script;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        if rest.is_empty() {
            return tokens;
        }
        if let Some(next_line) = rest.strip_prefix("\\\n") {
            rest = next_line;
        } else if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if let Some(operator) = OPERATORS.iter().find(|text| rest.starts_with(**text)) {
            rest = &rest[operator.len()..];
            tokens.push(Token::Operator(operator));
            if *operator == "\n" {
                rest = document_ends.drain(..).fold(rest, skip_document);
            }
        } else {
            let (word, after) = rest.split_at(word_length(rest));
            if let Some(Token::Operator("<<" | "<<-")) = tokens.last() {
                document_ends.push(word.trim_matches(['\'', '"', '\\']));
            }
            tokens.push(Token::Word(word));
            rest = after;
        }
    }
}

fn skip_document<'a>(mut text: &'a str, end: &str) -> &'a str {
    while let Some((line, rest)) = text.split_once('\n') {
        text = rest;
        if line.trim() == end {
            return text;
        }
    }
    ""
}

fn word_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(character) = text[length..].chars().next() {
        let starts_array = character == '(' && text[..length].ends_with('=');
        if " \t\r\n;&|<>()".contains(character) && !starts_array {
            break;
        }
        length += part_length(&text[length..]);
    }
    length
}

/// Returns the length of the character, quotation or substitution with which `text` starts.
pub fn part_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((_, character)) = characters.next() {
        let closer = closers.last().copied();
        match character {
            _ if closer == Some(character) => {
                closers.pop();
            }
            _ if closer == Some('\'') => {}
            '\\' => {
                characters.next();
            }
            '$' => match characters.next_if(|(_, next)| matches!(next, '(' | '{')) {
                Some((_, '(')) => closers.push(')'),
                Some(_) => closers.push('}'),
                None => {}
            },
            '`' => closers.push('`'),
            _ if closer == Some('"') => {}
            '\'' | '"' => closers.push(character),
            '(' => closers.push(')'),
            '{' if closer.is_some() => closers.push('}'),
            _ => {}
        }
        if closers.is_empty() {
            break;
        }
    }
    characters.peek().map_or(text.len(), |(offset, _)| *offset)
}
