//! From tokens to a syntax tree: here the outline of a test, and its condition.
//!
//! Invariant: no tree is deeper than [`most::NESTING`], so later passes may recurse freely.

mod body;
mod expression;

use super::ast::{File, Item, Name, Prop, Quantifier, Thread, Value};
use super::lex::{Kind, Token, lex};
use super::{Problem, Result};
use crate::front::{Position, most};

const INITIALISERS: [&str; 4] = ["ATOMIC_INIT", "ATOMIC64_INIT", "ATOMIC_LONG_INIT", "ATOMIC_VAR_INIT"];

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
    fn ahead(&self, distance: usize) -> Token<'s> {
        self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'s> {
        self.ahead(0)
    }

    fn bump(&mut self) -> Token<'s> {
        let token = self.peek();
        self.next += 1;
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.next += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Problem {
        let Token { kind, text, position } = self.peek();
        let found = if kind == Kind::End { "the end of the file".to_owned() } else { format!("`{text:.60}`") };
        Problem::new(position, format!("expected {what}, found {found}"))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self, what: &str) -> Result<Name<'s>> {
        if self.peek().kind != Kind::Word {
            return Err(self.expected(what));
        }
        let Token { text, position, .. } = self.bump();
        Ok(Name { text, position })
    }

    fn number(&mut self) -> Result<i64> {
        let sign = if self.eat("-") { -1 } else { 1 };
        if self.peek().kind != Kind::Number {
            return Err(self.expected("a number"));
        }
        let Token { text, position, .. } = self.bump();
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hexadecimal) => i128::from_str_radix(hexadecimal, 16),
            None => digits.parse(),
        };
        let number = magnitude.ok().and_then(|magnitude| (sign * magnitude).try_into().ok());
        number.ok_or_else(|| Problem::new(position, format!("`{text:.60}` is not a number that fits in 64 bits")))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == most::NESTING {
            return Err(Problem::over(self.peek().position, "nesting", most::NESTING));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Entries up to `close`, each but the last followed by `separator`.
    fn list<T>(&mut self, separator: &str, close: &str, entry: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        while !self.eat(close) {
            entries.push(entry(self)?);
            if self.peek().text != close && !self.eat(separator) {
                return Err(self.expected(&format!("`{separator}` or `{close}`")));
            }
            while separator == ";" && self.eat(";") {}
        }
        Ok(entries)
    }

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
        if self.peek().kind != Kind::Word || ["locations", "filter", "exists", "forall"].contains(&self.peek().text) {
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

    fn condition(&mut self) -> Result<(Quantifier, Prop<'s>)> {
        let quantifier = match (self.peek().text, self.ahead(1).text) {
            ("", _) => return Ok((Quantifier::Forall, Prop::All(Vec::new()))),
            ("exists", _) => Quantifier::Exists,
            ("forall", _) => Quantifier::Forall,
            ("~" | "not", "exists") => Quantifier::NotExists,
            _ => return Err(self.expected("a thread, `locations`, `filter`, `exists`, `~exists` or `forall`")),
        };
        self.next += 1 + usize::from(quantifier == Quantifier::NotExists);
        let condition = self.proposition()?;
        self.eat(";");
        if self.peek().kind != Kind::End {
            return Err(self.expected("`/\\`, `\\/` or the end of the test"));
        }
        Ok((quantifier, condition))
    }

    fn proposition(&mut self) -> Result<Prop<'s>> {
        let left = self.joined("\\/", Prop::Any, |parser| parser.joined("/\\", Prop::All, Self::literal))?;
        if !self.eat("=>") {
            return Ok(left);
        }
        Ok(Prop::Implies(Box::new(left), Box::new(self.nested(Self::proposition)?)))
    }

    fn joined(
        &mut self,
        connective: &str,
        join: fn(Vec<Prop<'s>>) -> Prop<'s>,
        part: fn(&mut Self) -> Result<Prop<'s>>,
    ) -> Result<Prop<'s>> {
        let mut parts = vec![part(self)?];
        while self.eat(connective) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn literal(&mut self) -> Result<Prop<'s>> {
        if self.eat("~") || self.eat("not") {
            return Ok(Prop::Not(Box::new(self.nested(Self::literal)?)));
        } else if self.eat("(") {
            let inner = self.nested(Self::proposition)?;
            return self.expect(")").map(|()| inner);
        } else if self.eat("true") {
            return Ok(Prop::All(Vec::new()));
        } else if self.eat("false") {
            return Ok(Prop::Any(Vec::new()));
        }
        let item = self.item()?;
        let equal = self.eat("=") || self.eat("==");
        if !(equal || self.eat("!=") || self.eat("<>")) {
            return Err(self.expected("`=` or `!=`"));
        }
        let other = self.at_register() || self.peek().text == "[";
        let atom = if other { Prop::Same(item, self.item()?) } else { Prop::Is(item, self.value()?) };
        Ok(if equal { atom } else { Prop::Not(Box::new(atom)) })
    }
}
