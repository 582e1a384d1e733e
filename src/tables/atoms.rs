//! Conditions, cut into atoms: their largest parts that each depend on one component.

use crate::program::{Component, Expr, Observable};

/// `expr` with each atom as a variable, which `atom` makes from its component and its expression.
pub fn split<'e, V>(
    expr: &'e Expr<Observable>,
    atom: &mut impl FnMut(Component, &'e Expr<Observable>) -> V,
) -> Expr<V> {
    let part = part(expr, atom);
    finish(part, expr, atom)
}

enum Part<V> {
    /// It mentions one component, so it is an atom or lies in one.
    Single(Component),
    Constant(Expr<V>),
    Mixed(Expr<V>),
}

fn finish<'e, V>(
    part: Part<V>,
    expr: &'e Expr<Observable>,
    atom: &mut impl FnMut(Component, &'e Expr<Observable>) -> V,
) -> Expr<V> {
    match part {
        Part::Single(component) => Expr::Var(atom(component, expr)),
        Part::Constant(done) | Part::Mixed(done) => done,
    }
}

fn part<'e, V>(expr: &'e Expr<Observable>, atom: &mut impl FnMut(Component, &'e Expr<Observable>) -> V) -> Part<V> {
    let children: Vec<&Expr<Observable>> = match expr {
        Expr::Const(value) => return Part::Constant(Expr::Const(*value)),
        Expr::Var(observable) => return Part::Single(observable.component()),
        Expr::Apply(_, a, b) => vec![a, b],
        Expr::If(test, yes, no) => vec![test, yes, no],
        Expr::Lookup(_, index) => vec![index],
    };
    let parts: Vec<Part<V>> = children.iter().map(|child| part(child, atom)).collect();
    let (mut single, mut mixed) = (None, false);
    for part in &parts {
        match *part {
            Part::Single(component) => mixed |= *single.get_or_insert(component) != component,
            Part::Constant(_) => {}
            Part::Mixed(_) => mixed = true,
        }
    }
    if let (Some(component), false) = (single, mixed) {
        return Part::Single(component);
    }
    let mut done = parts.into_iter().zip(children).map(|(part, child)| Box::new(finish(part, child, atom)));
    let mut next = || done.next().expect("there is one part for each child");
    let rebuilt = match *expr {
        Expr::Apply(op, ..) => Expr::Apply(op, next(), next()),
        Expr::Lookup(table, _) => Expr::Lookup(table, next()),
        _ => Expr::If(next(), next(), next()),
    };
    if mixed { Part::Mixed(rebuilt) } else { Part::Constant(rebuilt) }
}
