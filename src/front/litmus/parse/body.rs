//! The statements of a thread.

use super::super::ast::{Expr, Loop, Statement, Term};
use super::super::lex::Kind;
use super::{Parser, Problem, Result, no_arrays};

const TYPE_WORDS: [&str; 16] = [
    "_Atomic", "_Bool", "bool", "char", "const", "int", "long", "short", "signed", "struct", "unsigned", "void",
    "volatile", "u32", "u64", "__int128",
];

fn is_type(word: &str) -> bool {
    TYPE_WORDS.contains(&word) || word.ends_with("_t") || word.starts_with("atomic_")
}

impl<'s> Parser<'s> {
    /// Skips a cast such as `(int **)`, if one comes next.
    pub(super) fn skip_cast(&mut self) -> bool {
        if self.peek().text != "(" || !is_type(self.ahead(1).text) {
            return false;
        }
        let in_type = |&distance: &usize| self.ahead(distance).kind == Kind::Word || self.ahead(distance).text == "*";
        let close = 1 + (1..).take_while(in_type).count();
        let cast = self.ahead(close).text == ")";
        self.next += if cast { close + 1 } else { 0 };
        cast
    }

    pub(super) fn block(&mut self) -> Result<Statement<'s>> {
        let position = self.peek().position;
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return Err(Problem::new(position, "this `{` is never closed"));
            }
            statements.push(self.statement()?);
        }
        Ok(Statement::Block(statements))
    }

    fn statement(&mut self) -> Result<Statement<'s>> {
        self.nested(|parser| {
            let (first, second) = (parser.peek(), parser.ahead(1));
            // A register may have any name, even `continue`, so a keyword counts only where it fits.
            let jump = match (first.text, second.text) {
                ("{", _) => return parser.block(),
                ("if", "(") => return parser.branch(),
                ("while" | "for", "(") | ("do", _) => return parser.repetition(),
                ("break", ";") => Statement::Break(first.position),
                ("continue", ";") => Statement::Continue(first.position),
                ("return", ";") => Statement::Return(first.position),
                (word @ ("goto" | "switch" | "asm" | "__asm__"), next) if next != "=" => {
                    return Err(Problem::new(first.position, format!("`{word}` is not supported")));
                }
                ("return", next) if next != "=" => {
                    return Err(Problem::new(first.position, "a thread returns no value"));
                }
                ("else", _) => return Err(Problem::new(first.position, "this `else` follows no `if`")),
                (_, ":") => return Err(Problem::new(first.position, "labels are not supported")),
                _ => return parser.simple_statement(),
            };
            parser.next += 2;
            Ok(jump)
        })
    }

    /// Nothing, a declaration or an expression, and then `;`.
    fn simple_statement(&mut self) -> Result<Statement<'s>> {
        let (first, second) = (self.peek(), self.ahead(1));
        let declares =
            second.kind == Kind::Word || second.text == "*" && is_type(first.text) || first.text == "_Atomic";
        let statement = match first.kind {
            Kind::Symbol if first.text == ";" => Statement::Block(Vec::new()),
            Kind::Word if declares => self.declaration()?,
            _ => Statement::Expr(self.expression()?),
        };
        self.expect(";").map(|()| statement)
    }

    fn declaration(&mut self) -> Result<Statement<'s>> {
        let mut assignments = Vec::new();
        loop {
            self.skip_type();
            let name = self.name("a register")?;
            self.variables.push(name);
            if self.peek().text == "[" {
                return Err(no_arrays(self.peek().position));
            }
            if self.eat("=") {
                let pair = [Expr::new(Term::Name(name.text), name.position), self.assignment()?];
                assignments.push(Statement::Expr(Expr::new(Term::Assign(Box::new(pair)), name.position)));
            }
            if !self.eat(",") {
                return Ok(Statement::Block(assignments));
            }
        }
    }

    fn test(&mut self) -> Result<Expr<'s>> {
        self.expect("(")?;
        let test = self.expression()?;
        self.expect(")").map(|()| test)
    }

    fn branch(&mut self) -> Result<Statement<'s>> {
        self.bump();
        let (test, yes) = (self.test()?, Box::new(self.statement()?));
        let no = if self.eat("else") { Some(Box::new(self.statement()?)) } else { None };
        Ok(Statement::If(test, yes, no))
    }

    fn optional_expression(&mut self, close: &str) -> Result<Option<Expr<'s>>> {
        let expression = if self.peek().text == close { None } else { Some(self.expression()?) };
        self.expect(close).map(|()| expression)
    }

    fn repetition(&mut self) -> Result<Statement<'s>> {
        let keyword = self.bump();
        let repeat = |test, step, body, test_first| Statement::Loop(Box::new(Loop { test, step, body, test_first }));
        match keyword.text {
            "while" => Ok(repeat(self.test()?, None, self.statement()?, true)),
            "do" => {
                let body = self.statement()?;
                self.expect("while")?;
                let test = self.test()?;
                self.expect(";").map(|()| repeat(test, None, body, false))
            }
            _ => {
                self.expect("(")?;
                let start = self.simple_statement()?;
                let test = self.optional_expression(";")?.unwrap_or(Expr::new(Term::Number(1), keyword.position));
                let step = self.optional_expression(")")?;
                Ok(Statement::Block(vec![start, repeat(test, step, self.statement()?, true)]))
            }
        }
    }
}
