//! Parses a shell script. It accepts any text, and makes what it can of a broken one.

use std::iter::Peekable;
use std::vec::IntoIter;

use super::tokens::{Token, tokens};

const MAX_DEPTH: usize = 20;

pub type List<'a> = Vec<Pipeline<'a>>;

pub struct Pipeline<'a> {
    pub commands: Vec<Command<'a>>,
    /// This is the operator after the pipeline, such as `&&`.
    pub ending: &'static str,
}

pub struct Command<'a> {
    pub kind: Kind<'a>,
    /// Each is an operator and its word.
    pub redirections: Vec<(&'static str, &'a str)>,
}

pub enum Kind<'a> {
    Simple(Vec<&'a str>),
    /// Each branch has a condition and a body. The condition of `else` is empty.
    If(Vec<(List<'a>, List<'a>)>),
    For {
        /// These are the variable, `in`, and the values.
        header: Vec<&'a str>,
        body: List<'a>,
    },
    Group(List<'a>),
    Subshell(List<'a>),
    /// This is the inside of a function, a `case` or a `while`, which may run any number of times.
    Uncertain(List<'a>),
}

pub fn parse(script: &str) -> List<'_> {
    let mut parser = Parser {
        tokens: tokens(script).into_iter().peekable(),
        depth: 0,
    };
    parser.list(&[]).0
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<Token<'a>>>,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads up to one of `ends`, and returns that too. It is empty at the end of the script.
    fn list(&mut self, ends: &[&str]) -> (List<'a>, &'a str) {
        let mut list = List::new();
        while let Some(&token) = self.tokens.peek() {
            let (Token::Word(text) | Token::Operator(text)) = token;
            if ends.contains(&text) {
                self.tokens.next();
                return (list, text);
            }
            if matches!(token, Token::Word(_) | Token::Operator("(")) && self.depth < MAX_DEPTH {
                self.depth += 1;
                list.push(self.pipeline());
                self.depth -= 1;
            } else {
                self.tokens.next();
            }
        }
        (list, "")
    }

    fn take_operator(&mut self, is_wanted: impl Fn(&str) -> bool) -> Option<&'static str> {
        match *self.tokens.peek()? {
            Token::Operator(operator) if is_wanted(operator) => {
                self.tokens.next().map(|_| operator)
            }
            _ => None,
        }
    }

    fn take_word(&mut self) -> Option<&'a str> {
        match *self.tokens.peek()? {
            Token::Word(word) => self.tokens.next().map(|_| word),
            Token::Operator(_) => None,
        }
    }

    /// Returns the words up to the token `end`, and drops the operators among them.
    fn words_until(&mut self, end: &str) -> Vec<&'a str> {
        let mut words = Vec::new();
        for token in self.tokens.by_ref() {
            match token {
                Token::Word(text) | Token::Operator(text) if text == end => break,
                Token::Word(word) => words.push(word),
                Token::Operator(_) => {}
            }
        }
        words
    }

    fn skip_line_ends(&mut self) {
        while self.take_operator(|operator| operator == "\n").is_some() {}
    }

    fn pipeline(&mut self) -> Pipeline<'a> {
        let mut commands = vec![self.command()];
        while self
            .take_operator(|operator| matches!(operator, "|" | "|&"))
            .is_some()
        {
            self.skip_line_ends();
            commands.push(self.command());
        }
        let ending = self.take_operator(|operator| matches!(operator, "&&" | "||" | "&"));
        Pipeline {
            commands,
            ending: ending.unwrap_or(";"),
        }
    }

    fn command(&mut self) -> Command<'a> {
        let mut kind = match self.take_word() {
            Some("if") => self.conditional(),
            Some("for") => Kind::For {
                header: self.words_until("do"),
                body: self.list(&["done"]).0,
            },
            Some("while" | "until") => {
                self.words_until("do");
                Kind::Uncertain(self.list(&["done"]).0)
            }
            Some("case") => self.cases(),
            Some("function") => self.function(),
            Some("{") => Kind::Group(self.list(&["}"]).0),
            Some("[[") => Kind::Simple([vec!["test"], self.words_until("]]")].concat()),
            Some(_) if self.tokens.peek() == Some(&Token::Operator("(")) => self.function(),
            Some(word) => Kind::Simple(vec![word]),
            None => match self.take_operator(|operator| operator == "(") {
                Some(_) => Kind::Subshell(self.list(&[")"]).0),
                None => Kind::Simple(Vec::new()),
            },
        };

        let mut redirections = Vec::new();
        loop {
            if let Some(operator) = self.take_operator(|operator| operator.contains(['<', '>'])) {
                redirections.push((operator, self.take_word().unwrap_or_default()));
            } else if let Kind::Simple(words) = &mut kind
                && let Some(word) = self.take_word()
            {
                words.push(word);
            } else {
                return Command { kind, redirections };
            }
        }
    }

    fn conditional(&mut self) -> Kind<'a> {
        let mut branches = Vec::new();
        let mut keyword = "if";
        while matches!(keyword, "if" | "elif" | "else") {
            let condition = match keyword {
                "else" => List::new(),
                _ => self.list(&["then"]).0,
            };
            let (body, end) = self.list(&["elif", "else", "fi"]);
            branches.push((condition, body));
            keyword = end;
        }
        Kind::If(branches)
    }

    fn cases(&mut self) -> Kind<'a> {
        let mut bodies = List::new();
        loop {
            self.words_until(")");
            let (body, end) = self.list(&[";;", "esac"]);
            bodies.extend(body);
            self.skip_line_ends();
            if end != ";;" || self.tokens.next_if_eq(&Token::Word("esac")).is_some() {
                return Kind::Uncertain(bodies);
            }
        }
    }

    fn function(&mut self) -> Kind<'a> {
        self.words_until("{");
        Kind::Uncertain(self.list(&["}"]).0)
    }
}
