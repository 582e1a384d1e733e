//! From tokens to a syntax tree: here the outline of a test.
//!
//! Invariant: no tree is deeper than [`most::NESTING`], so later passes may recurse freely.

mod body;
mod condition;
mod cursor;
mod expression;

use super::ast::{File, Item, Name, Prop, Thread, Value};
use super::lex::{Kind, Token, lex};
use super::{Problem, Result};
use crate::front::{Position, most};

const INITIALISERS: [&str; 4] = ["ATOMIC_INIT", "ATOMIC64_INIT", "ATOMIC_LONG_INIT", "ATOMIC_VAR_INIT"];
const AFTER_THREADS: [&str; 5] = ["locations", "filter", "exists", "final", "forall"];

struct Parser<'s> {
    tokens: Vec<Token<'s>>,
    next: usize,
    depth: usize,
    /// What will be [`Thread::variables`].
    variables: Vec<Name<'s>>,
}

pub fn parse(text: &str) -> Result<File<'_>> {
    let (name, tokens) = lex(text)?;
    Parser { tokens, next: 0, depth: 0, variables: Vec::new() }.file(name)
}

fn thread_number(name: &str) -> Option<i64> {
    name.strip_prefix('P')?.parse().ok()
}

fn no_arrays(position: Position) -> Problem {
    Problem::new(position, "arrays are not supported").with_help("give each element a location of its own")
}

impl<'s> Parser<'s> {
    fn file(mut self, name: &'s str) -> Result<File<'s>> {
        if !self.eat("{") {
            return Err(self.expected("the initial values, in `{ }`"));
        }
        let initial = self.list(";", "}", Self::initial_value)?;
        self.eat(";");
        let mut threads = Vec::new();
        while let Some(thread) = self.thread()? {
            if threads.len() == most::THREADS {
                return Err(Problem::over(thread.name.position, "threads", most::THREADS));
            }
            threads.push(thread);
        }
        if threads.is_empty() {
            return Err(self.expected("a thread, such as `P0(int *x) { ... }`"));
        }
        let mut locations = Vec::new();
        if self.eat("locations") {
            self.expect("[")?;
            locations = self.list(";", "]", |parser| {
                let item = parser.item()?;
                parser.eat("*");
                Ok(item)
            })?;
        }
        let filter = if self.eat("filter") { self.proposition()? } else { Prop::All(Vec::new()) };
        self.eat(";");
        let position = self.peek().position;
        let (quantifier, condition) = self.condition()?;
        Ok(File { name, initial, threads, locations, filter, quantifier, condition, position })
    }

    /// Skips the type before a name that is being declared.
    fn skip_type(&mut self) {
        loop {
            if self.peek().text == "_Atomic" {
                self.bump();
                self.skip_cast();
            }
            let (this, next) = (self.peek(), self.ahead(1));
            let bracketed = next.text == "[" && self.ahead(2).kind == Kind::Word;
            let more = matches!(next.kind, Kind::Word | Kind::Number) || next.text == "*" || bracketed;
            if this.text != "*" && !(this.kind == Kind::Word && more) {
                return;
            }
            self.bump();
        }
    }

    fn initial_value(&mut self) -> Result<(Item<'s>, Option<Value<'s>>)> {
        self.skip_type();
        let item = self.item()?;
        if !self.eat("=") {
            return Ok((item, None));
        }
        let wrapped = INITIALISERS.contains(&self.peek().text);
        if wrapped {
            self.bump();
            self.expect("(")?;
        }
        self.skip_cast();
        let value = self.value()?;
        if wrapped {
            self.expect(")")?;
        }
        Ok((item, Some(value)))
    }

    fn at_register(&self) -> bool {
        self.ahead(1).text == ":"
    }

    fn item(&mut self) -> Result<Item<'s>> {
        let item = if self.eat("[") {
            let name = self.name("a location")?;
            self.expect("]")?;
            Item { thread: None, name }
        } else if self.at_register() {
            let thread = match thread_number(self.peek().text) {
                Some(number) => (self.bump(), number).1,
                None => self.number()?,
            };
            self.expect(":")?;
            Item { thread: Some(thread), name: self.name("a register")? }
        } else {
            Item { thread: None, name: self.name("a location, or a register such as `0:r1`")? }
        };
        if self.peek().text == "[" { Err(no_arrays(self.peek().position)) } else { Ok(item) }
    }

    fn value(&mut self) -> Result<Value<'s>> {
        if self.eat("NULL") {
            Ok(Value::Number(0))
        } else if self.eat("&") || self.peek().kind == Kind::Word {
            Ok(Value::Address(self.name("a location")?))
        } else {
            Ok(Value::Number(self.number()?))
        }
    }

    fn thread(&mut self) -> Result<Option<Thread<'s>>> {
        if self.peek().kind != Kind::Word || AFTER_THREADS.contains(&self.peek().text) {
            return Ok(None);
        }
        let start = self.next;
        self.skip_type();
        if self.ahead(1).text != "(" {
            self.next = start;
            return Ok(None);
        }
        let name = self.name("a thread")?;
        let number = thread_number(name.text).ok_or_else(|| {
            Problem::new(name.position, format!("`{:.60}` is no thread, and functions are not supported", name.text))
                .with_help("threads are named P0, P1 and so on; the condition starts with `exists` or `forall`")
        })?;
        self.expect("(")?;
        self.next += usize::from(self.peek().text == "void" && self.ahead(1).text == ")");
        let parameters = self.list(",", ")", |parser| {
            parser.skip_type();
            let name = parser.name("a parameter")?;
            if parser.peek().text == "[" { Err(no_arrays(parser.peek().position)) } else { Ok(name) }
        })?;
        let body = self.block()?;
        let end = self.tokens[self.next - 1].position;
        self.eat(";");
        Ok(Some(Thread { number, name, parameters, variables: std::mem::take(&mut self.variables), body, end }))
    }
}
