//! Reads witnesses and bases.
//!
//! Invariant: a state of a thread that exists fits that thread. Any other index may name something that does not exist.

use super::program::value;
use crate::certificate::syntax::{Items, Node, Read};
use crate::certificate::{Basis, Cube, Entry, List, Need, Opt, Origin, Renaming, Set, Tree, Writer, most};
use crate::certificate::{Holder, Role, Shadow, ViewList, ViewOpt, Views};
use crate::machine::{Move, Witness};
use crate::program::erasure::{Collapse, Stage};
use crate::program::most::passed;
use crate::program::{Component, Loc, Place, Program, Reg, Snapshot, Thread, Tid};

pub fn witness<'s>(items: &mut Items<'s>, program: &Program) -> Read<'s, Witness> {
    let spin = |items: &mut Items<'s>| {
        let thread = Tid(items.next()?.index()?);
        Ok((thread, items.rest(|node| state(node, program.threads.get(thread.index())))?))
    };
    Ok(Witness {
        start: items.form("start", |items| items.next()?.index())? as usize,
        moves: items.each("steps", step)?,
        spins: items.each("spins", |node| node.list(spin))?,
    })
}

pub fn step(node: Node<'_>) -> Read<'_, Move> {
    node.list(|items| {
        Ok(Move { thread: Tid(items.next()?.index()?), choice: items.next()?.at_most(most::STAMP, "stamps")? })
    })
}

fn state<'s>(node: Node<'s>, thread: Option<&Thread>) -> Read<'s, Snapshot> {
    let (places, registers) = thread.map_or((usize::MAX, usize::MAX), |thread| (thread.code.len(), thread.registers));
    node.list(|items| {
        let place = Place(items.next()?.below(places, "place")?);
        let mut previous = None;
        let registers = items.rest(|node| {
            node.list(|items| {
                let reg = items.next()?;
                reg.below(registers, "register")?;
                match (Reg(rising(reg, &mut previous)?), items.next()?.int()?) {
                    (_, 0) => node.refuse("a state lists only the registers that are not 0"),
                    entry => Ok(entry),
                }
            })
        })?;
        Ok(Snapshot { place, registers })
    })
}

fn rising<'s>(node: Node<'s>, previous: &mut Option<u32>) -> Read<'s, u32> {
    let index = node.index()?;
    if previous.replace(index) < Some(index) { Ok(index) } else { node.expected("rising order, with no repeats") }
}

/// The basis or view basis that must come next.
pub fn any_basis<'s>(items: &mut Items<'s>, program: &Program) -> Read<'s, Basis> {
    let viewed = items.peek().and_then(Node::head) == Some("view-basis");
    items.form(if viewed { "view-basis" } else { "basis" }, |items| basis(items, program, viewed))
}

/// With `viewed`, it is a view basis.
fn basis<'s>(items: &mut Items<'s>, program: &Program, viewed: bool) -> Read<'s, Basis> {
    let mut threads = program.threads.iter();
    let states = |table: Node<'s>| {
        let thread = threads.next();
        table.each(|node| state(node, thread))
    };
    Ok(Basis {
        erased: stages(items, program)?,
        values: items.each("values", |table| table.each(value))?,
        states: items.each("states", states)?,
        barred: items.forms("barred", |items| {
            Ok((Loc(items.next()?.index()?), items.next()?.index()?, items.next()?.index()?))
        })?,
        renamings: items.each("renamings", |node| node.form("renaming", renaming))?,
        products: items.forms("product", |items| Ok((items.next()?.index()?, items.next()?.index()?)))?,
        origins: items.forms("origin", origin)?,
        views: viewed.then(|| views(items)).transpose()?,
        cubes: items.each("cubes", |node| node.form("cube", |items| entry(items, viewed)))?,
        constraint: if viewed { Tree::Clear } else { items.form("constraint", |items| tree(items.next()?))? },
        clauses: items.each("clauses", tree)?,
        hangs: items.form("hangs", |items| tree(items.next()?))?,
        edges: items.each("edges", |needs| needs.each(need))?,
    })
}

/// No location may be in two stages, as each cap doubles the size of the expressions that are written there.
fn stages<'s>(items: &mut Items<'s>, program: &Program) -> Read<'s, Vec<Stage>> {
    let mut named = vec![false; program.locations];
    let mut stage = |how, items: &mut Items<'s>| {
        let mut previous = None;
        let locs = items.rest(|node| {
            let loc = Loc(node.below(program.locations, "location").and(rising(node, &mut previous))?);
            match std::mem::replace(&mut named[loc.index()], true) {
                true => node.refuse("this location is erased or capped already"),
                false => Ok(loc),
            }
        })?;
        Ok(Stage { how, locs })
    };
    let erased = items.next_if(|node| node.head() == Some("erased"));
    let erased = erased.map(|node| node.tail(|items| stage(Collapse::ToZero, items))).transpose()?;
    let caps = items.forms("capped", |items| {
        let is_floor = items.next()?.one_of(&[("floor", true), ("ceiling", false)])?;
        let bound = items.next()?.int()?;
        stage(if is_floor { Collapse::Floor(bound) } else { Collapse::Ceiling(bound) }, items)
    })?;
    if caps.len() > most::CAPS {
        return items.whole.refuse(passed("caps", most::CAPS));
    }
    Ok(erased.into_iter().chain(caps).filter(|stage| !stage.locs.is_empty()).collect())
}

fn renaming<'s>(items: &mut Items<'s>) -> Read<'s, Renaming> {
    fn map<I>(node: Node<'_>, image: fn(u32) -> I) -> Read<'_, (I, Vec<u32>)> {
        node.list(|items| Ok((image(items.next()?.index()?), items.rest(Node::index)?)))
    }
    Ok(Renaming {
        threads: items.each("threads", |node| map(node, Tid))?,
        locations: items.each("locations", |node| map(node, Loc))?,
    })
}

fn origin<'s>(items: &mut Items<'s>) -> Read<'s, Origin> {
    Ok(Origin { states: items.next()?.each(Node::index)?, values: items.next()?.each(Node::index)? })
}

pub fn entry<'s>(items: &mut Items<'s>, viewed: bool) -> Read<'s, Entry> {
    fn sets<'s, I>(items: &mut Items<'s>, head: &str, owner: fn(u32) -> I) -> Read<'s, Vec<(I, Set)>> {
        let mut previous = None;
        items.forms(head, |items| Ok((owner(rising(items.next()?, &mut previous)?), set(items.next()?)?)))
    }
    let list = |items: &mut Items<'s>| {
        let list = List { thread: Tid(items.next()?.index()?), options: items.rest(option)? };
        if list.options.is_empty() { items.whole.refuse("a list needs an option") } else { Ok(list) }
    };
    let mut cube = Cube { at: sets(items, "at", Tid)?, latest: sets(items, "latest", Loc)?, ..Cube::default() };
    match viewed {
        true => cube.view_lists = items.forms("list", view_list)?,
        false => cube.lists = items.forms("list", list)?,
    }
    Ok(Entry { cube, needs: items.each("needs", need)? })
}

fn option<'s>(node: Node<'s>) -> Read<'s, Opt> {
    node.list(|items| {
        if items.flag("last") {
            return Ok(Opt::Last(Loc(items.next()?.index()?)));
        }
        let (loc, values, stale) = (Loc(items.next()?.index()?), set(items.next()?)?, items.flag("stale"));
        Ok(Opt::Read { loc, values, stale, writer: writer(items)? })
    })
}

fn writer<'s>(items: &mut Items<'s>) -> Read<'s, Writer> {
    Ok(match items.next_if(|_| true) {
        None => Writer::Any,
        Some(node) if node.word() == Some("initial") => Writer::Initial,
        Some(node) => Writer::Thread(Tid(node.index()?)),
    })
}

fn views<'s>(items: &mut Items<'s>) -> Read<'s, Views> {
    Ok(Views { holders: items.each("holders", holder)?, interleaved: items.flag("interleaved") })
}

fn holder(node: Node<'_>) -> Read<'_, Holder> {
    let index = || node.tail(|items| items.next()?.index());
    Ok(match (node.word(), node.head()) {
        (Some("global"), _) => Holder::Global,
        (_, Some("cur")) => Holder::Cur(Tid(index()?)),
        (_, Some("acq")) => Holder::Acq(Tid(index()?)),
        (_, Some("rel")) => Holder::Rel(Tid(index()?)),
        (_, Some("seq")) => Holder::Seq(Tid(index()?)),
        (_, Some("pending")) => Holder::Pending(Tid(index()?)),
        (_, Some("passed")) => Holder::Passed(Tid(index()?)),
        (_, Some("later")) => Holder::Later(Loc(index()?)),
        (_, Some("newest")) => Holder::Newest(Loc(index()?)),
        _ => return node.expected("a holder, such as `(cur 0)`"),
    })
}

fn role(node: Node<'_>) -> Read<'_, Role> {
    let thread = || node.tail(|items| items.next()?.index().map(Tid));
    Ok(match (node.word(), node.head()) {
        (Some("plain-write"), _) => Role::PlainWrite,
        (_, Some("plain-read")) => Role::PlainRead(thread()?),
        (_, Some("atomic-write")) => Role::AtomicWrite(thread()?),
        (_, Some("atomic-read")) => Role::AtomicRead(thread()?),
        _ => return node.expected("a role, such as `plain-write`"),
    })
}

fn view_list<'s>(items: &mut Items<'s>) -> Read<'s, ViewList> {
    let option = |items: &mut Items<'s>| {
        Ok(ViewOpt {
            loc: Loc(items.next()?.index()?),
            values: [set(items.next()?)?, set(items.next()?)?, set(items.next()?)?],
            acquire: items.flag("acquire"),
            past: items.flag("past"),
            writer: writer(items)?,
        })
    };
    let shadow = |items: &mut Items<'s>| Ok(Shadow { loc: Loc(items.next()?.index()?), role: role(items.next()?)? });
    let holder = holder(items.next()?)?;
    let options = std::iter::from_fn(|| Some(items.next_if(|node| node.head() != Some("behind"))?.list(option)));
    let options: Vec<ViewOpt> = options.collect::<Read<_>>()?;
    let behind = items.next_if(|_| true).map(|node| node.tail(shadow)).transpose()?;
    if options.is_empty() && behind.is_none() {
        return items.whole.refuse("a list needs an option, or a shadow to be behind on");
    }
    Ok(ViewList { holder, options, behind })
}

pub fn set(node: Node<'_>) -> Read<'_, Set> {
    let digits = node.word().and_then(|word| word.strip_prefix('x')).unwrap_or("");
    if digits.is_empty() || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return node.expected("a set, such as `x5`");
    }
    if digits.len() * 4 > most::INDEX {
        return node.refuse(format!("this set is over the limit on indices, {}", most::INDEX));
    }
    let word =
        |digits: &[u8]| digits.iter().filter_map(|&d| char::from(d).to_digit(16)).fold(0, |w, d| w << 4 | u64::from(d));
    Ok(Set::from_words(digits.as_bytes().rchunks(16).map(word).collect()))
}

fn need(node: Node<'_>) -> Read<'_, Need> {
    if node.is_list() {
        node.list(|items| Ok(Need { cube: items.next()?.index()?, renaming: Some(items.next()?.index()?) }))
    } else {
        Ok(Need { cube: node.index()?, renaming: None })
    }
}

pub fn tree(node: Node<'_>) -> Read<'_, Tree> {
    match (node.word(), node.head()) {
        (Some("clear"), _) => Ok(Tree::Clear),
        (_, Some("cover")) => node.tail(|items| items.rest(need).map(Tree::Cover)),
        (_, Some("split")) => node.tail(|items| {
            let (at, index) = (items.next()?.one_of(&[("at", true), ("latest", false)])?, items.next()?.index()?);
            Ok(Tree::Split {
                component: if at { Component::Thread(Tid(index)) } else { Component::Location(Loc(index)) },
                set: set(items.next()?)?,
                inside: Box::new(tree(items.next()?)?),
                outside: Box::new(tree(items.next()?)?),
            })
        }),
        _ => node.expected("`clear`, `(cover ...)` or `(split ...)`"),
    }
}
