//! The forms that fit on one line.

use std::fmt::{self, Display, Formatter, from_fn};

use crate::certificate::words::{self, word};
use crate::certificate::{Entry, Holder, List, Need, Opt, Role, Set, Shadow, ViewList, ViewOpt, Writer};
use crate::program::{Expr, FairSet, Instr, Line, Mark, Member, Observable, Order, Promise, Reg, Snapshot};

/// Each item, after a space.
fn spaced(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    from_fn(move |f| items.clone().into_iter().try_for_each(|item| write!(f, " {item}")))
}

pub fn form(head: impl Display, items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    let items = spaced(items);
    from_fn(move |f| write!(f, "({head}{items})"))
}

pub fn list(items: impl IntoIterator<Item: Display> + Clone) -> String {
    format!("({})", spaced(items).to_string().trim_start())
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn value(value: &Option<i64>) -> String {
    value.map_or("none".to_owned(), |value| value.to_string())
}

fn expr<V>(e: &Expr<V>, variable: fn(&V) -> String) -> impl Display {
    fn put<V>(f: &mut Formatter<'_>, e: &Expr<V>, variable: fn(&V) -> String) -> fmt::Result {
        let part = |e| expr(e, variable);
        match e {
            Expr::Const(value) => write!(f, "{value}"),
            Expr::Var(var) => write!(f, "({})", variable(var)),
            Expr::Apply(op, a, b) => write!(f, "({} {} {})", word(words::OPS, *op), part(a), part(b)),
            Expr::If(test, yes, no) => write!(f, "(if {} {} {})", part(test), part(yes), part(no)),
            Expr::Lookup(table, index) => write!(f, "(lookup {table} {})", part(index)),
        }
    }
    from_fn(move |f| put(f, e, variable))
}

pub fn condition(condition: &Expr<Observable>) -> impl Display {
    expr(condition, |observable| match observable {
        Observable::Pc(thread) => format!("pc {thread}"),
        Observable::Reg(thread, reg) => format!("reg {thread} {reg}"),
        Observable::Latest(loc) => format!("latest {loc}"),
        Observable::Written(loc) => format!("written {loc}"),
    })
}

pub fn promise(Promise { trigger, outcome }: &Promise) -> String {
    let head = if trigger.is_some() { "leads-to" } else { "eventually" };
    form(head, trigger.iter().chain([outcome]).map(condition)).to_string()
}

pub fn fair_set(FairSet { strong, members }: &FairSet) -> String {
    let member = |member: &Member| match member {
        Member::Any(thread) => format!("(any {thread})"),
        Member::From(thread, places) => form(format_args!("from {thread}"), places).to_string(),
        Member::Between(thread, from, to) => format!("(between {thread} {from} {to})"),
    };
    form(if *strong { "strong" } else { "weak" }, members.iter().map(member)).to_string()
}

pub fn line(Line { mark, instr }: &Line) -> String {
    let e = |e| expr(e, |reg: &Reg| format!("r {reg}"));
    let orders = |orders: &[Order]| -> String {
        orders.iter().filter(|_| instr.is_ordered()).map(|order| format!(" {}", order.name())).collect()
    };
    let instr = match instr {
        Instr::Assign(reg, value) => format!("(assign {reg} {})", e(value)),
        Instr::Branch(test, target) => format!("(branch {} {target})", e(test)),
        Instr::Choose(targets) => form("choose", targets).to_string(),
        Instr::Load(reg, address, order) => format!("(load {reg} {}{})", e(address), orders(&[*order])),
        Instr::Store { address, value, order } => format!("(store {} {}{})", e(address), e(value), orders(&[*order])),
        Instr::Update { reg, address, guard, value, order, failure } => {
            format!("(update {reg} {} {} {}{})", e(address), e(guard), e(value), orders(&[*order, *failure]))
        }
        Instr::Fence(order) => format!("(fence {})", order.name()),
        Instr::Stop(why) => format!("(stop {})", word(words::ENDINGS, *why)),
    };
    if *mark == Mark::Unmarked { instr } else { format!("({} {instr})", word(words::MARKS, *mark)) }
}

pub fn state(state: &Snapshot) -> impl Display {
    form(state.place, state.registers.iter().map(|(reg, value)| form(reg, [value])))
}

/// A set as the format writes it: `x`, then its bit mask in hexadecimal.
pub fn mask(set: &Set) -> impl Display {
    from_fn(move |f| {
        let (top, lower) = set.words().split_last().unwrap_or((&0, &[]));
        write!(f, "x{top:x}")?;
        lower.iter().rev().try_for_each(|word| write!(f, "{word:016x}"))
    })
}

pub fn entry(Entry { cube, needs }: &Entry) -> String {
    let at = spaced(cube.at.iter().map(|(thread, set)| format!("(at {thread} {})", mask(set))));
    let latest = spaced(cube.latest.iter().map(|(loc, set)| format!("(latest {loc} {})", mask(set))));
    let lists =
        cube.lists.iter().map(|List { thread, options }| form(format!("list {thread}"), options.iter().map(option)));
    let lists = spaced(lists.map(|list| list.to_string()).chain(cube.view_lists.iter().map(view_list)));
    format!("(cube{at}{latest}{lists} {})", form("needs", needs))
}

fn view_list(list: &ViewList) -> String {
    let option = |ViewOpt { loc, values, acquire, past, writer }: &ViewOpt| {
        let marks = [(acquire, "acquire"), (past, "past")].into_iter().filter(|mark| *mark.0).map(|mark| mark.1);
        format!("({loc}{}{}{})", spaced(values.iter().map(mask)), spaced(marks), by(*writer))
    };
    let behind = |Shadow { loc, role }: &Shadow| match role {
        Role::PlainWrite => format!("(behind {loc} plain-write)"),
        Role::PlainRead(thread) => format!("(behind {loc} (plain-read {thread}))"),
        Role::AtomicWrite(thread) => format!("(behind {loc} (atomic-write {thread}))"),
        Role::AtomicRead(thread) => format!("(behind {loc} (atomic-read {thread}))"),
    };
    let items = list.options.iter().map(option).chain(list.behind.iter().map(behind));
    form(format!("list {}", holder(&list.holder)), items).to_string()
}

pub fn holder(holder: &Holder) -> String {
    match holder {
        Holder::Cur(thread) => format!("(cur {thread})"),
        Holder::Acq(thread) => format!("(acq {thread})"),
        Holder::Rel(thread) => format!("(rel {thread})"),
        Holder::Global => "global".to_owned(),
        Holder::Seq(thread) => format!("(seq {thread})"),
        Holder::Pending(thread) => format!("(pending {thread})"),
        Holder::Passed(thread) => format!("(passed {thread})"),
        Holder::Later(loc) => format!("(later {loc})"),
        Holder::Newest(loc) => format!("(newest {loc})"),
    }
}

/// The end of an option.
fn by(writer: Writer) -> String {
    match writer {
        Writer::Any => String::new(),
        Writer::Initial => " initial".to_owned(),
        Writer::Thread(thread) => format!(" {thread}"),
    }
}

fn option(option: &Opt) -> String {
    match option {
        Opt::Last(loc) => format!("(last {loc})"),
        Opt::Read { loc, values, stale, writer } => {
            format!("({loc} {}{}{})", mask(values), if *stale { " stale" } else { "" }, by(*writer))
        }
    }
}

impl Display for Need {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.renaming {
            None => write!(f, "{}", self.cube),
            Some(renaming) => write!(f, "({} {renaming})", self.cube),
        }
    }
}
