//! Finds the classes and methods behind the titles that `@DisplayName` gives them.
//!
//! Some versions of Surefire report a class by its title, and Gradle does so for a method.

use std::iter::Peekable;
use std::str::Chars;

/// A method of a test file.
pub struct Method {
    pub name: String,
    pub title: Option<String>,
    /// This is the way from the file's class to the method's, as in `Small$Tiny`. It may be empty.
    pub nested_class: String,
    pub class_title: Option<String>,
}

enum Token {
    /// This may be qualified or be an annotation, as in `@api.Test`.
    Word(String),
    Text(String),
    Symbol(char),
}

struct Class {
    name: String,
    title: Option<String>,
}

/// Returns the methods that the classes in `source` declare, and any that their fields call.
pub fn methods(source: &str) -> Vec<Method> {
    let tokens = tokenise(source);
    let mut methods = Vec::new();
    // This has an entry for each open brace, with the class whose body that is.
    let mut blocks: Vec<Option<Class>> = Vec::new();
    let mut next_class = None;
    let mut title = None;

    for start in 0..tokens.len() {
        match &tokens[start..] {
            [Token::Word(word), Token::Symbol('('), Token::Text(text), ..]
                if word.starts_with('@') && word.ends_with("DisplayName") =>
            {
                title = Some(text.clone());
            }
            [Token::Word(word), Token::Word(name), ..] if word == "class" => {
                next_class = Some(Class {
                    name: name.clone(),
                    title: title.take(),
                });
            }
            [Token::Word(name), Token::Symbol('('), ..] if !name.starts_with('@') => {
                if let Some(Some(class)) = blocks.last() {
                    let nested = blocks.iter().flatten().skip(1);
                    let nested_names: Vec<&str> = nested.map(|class| &*class.name).collect();
                    methods.push(Method {
                        name: name.clone(),
                        title: title.take(),
                        nested_class: nested_names.join("$"),
                        class_title: class.title.clone(),
                    });
                }
            }
            [Token::Symbol('{'), ..] => blocks.push(next_class.take()),
            [Token::Symbol('}'), ..] => _ = blocks.pop(),
            _ => {}
        }
    }
    methods
}

fn tokenise(source: &str) -> Vec<Token> {
    let is_word_char = |c: &char| c.is_alphanumeric() || "_$.@".contains(*c);
    let mut tokens = Vec::new();
    let mut characters = source.chars().peekable();
    while let Some(first) = characters.next() {
        match first {
            '/' if characters.next_if_eq(&'/').is_some() => skip_past("\n", &mut characters),
            '/' if characters.next_if_eq(&'*').is_some() => skip_past("*/", &mut characters),
            '"' | '\'' => {
                let text = read_text(first, &mut characters);
                if text.is_empty() && characters.next_if_eq(&'"').is_some() {
                    skip_past(r#"""""#, &mut characters);
                }
                tokens.push(Token::Text(text));
            }
            _ if is_word_char(&first) => {
                let mut word = String::from(first);
                word.extend(std::iter::from_fn(|| characters.next_if(is_word_char)));
                tokens.push(Token::Word(word));
            }
            _ if first.is_whitespace() => {}
            _ => tokens.push(Token::Symbol(first)),
        }
    }
    tokens
}

fn skip_past(ending: &str, characters: &mut Peekable<Chars>) {
    let mut skipped = String::new();
    while !skipped.ends_with(ending)
        && let Some(character) = characters.next()
    {
        skipped.push(character);
    }
}

/// Reads a literal up to its closing `quote`, or else to the end of its line.
fn read_text(quote: char, characters: &mut Peekable<Chars>) -> String {
    let mut text = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.extend(characters.next()),
            _ if character == quote || character == '\n' => break,
            _ => text.push(character),
        }
    }
    text
}
