//! Expands macros, and holds an algorithm to PlusCal's rules on where labels must stand.
//!
//! Invariant: afterwards every loop passes a label, a `while` comes straight after one, and no path
//! through a step assigns a variable in two statements.

use rustc_hash::FxHashSet;

use super::halt::{Halt, Reading, most};
use super::syntax::{Action, Algorithm, Expr, Kind, Routine, Statement};
use super::value::Name;
use crate::front::most::NESTING;
use crate::front::{Diagnostic, Position};

pub fn expand(algorithm: &mut Algorithm) -> Reading<()> {
    let mut expander = Expander { macros: &algorithm.macros, size: 0 };
    let uniprocess = algorithm.processes[0].head.value.is_none();
    let mut routines: Vec<_> = algorithm.procedures.iter_mut().chain(&mut algorithm.processes).collect();
    for routine in &mut routines {
        routine.body = expander.block(&routine.body, None, 0)?;
    }
    let is_label = |statement: &Statement| matches!(statement.action, Action::Label(_));
    let unlabelled = !routines.iter().any(|routine| contains(&routine.body, &is_label));
    let mut labeller = Labeller { may_add: algorithm.add_labels || (uniprocess && unlabelled), added: 0 };
    for routine in routines {
        if routine.body.is_empty() {
            return Err(Halt::at(routine.head.at, format!("{} has no statements", routine.head.name)));
        }
        labeller.block(&mut routine.body, Some("it is the first"), &mut FxHashSet::default(), false)?;
    }
    Ok(())
}

fn contains(block: &[Statement], test: &impl Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| test(statement) || statement.blocks.iter().any(|block| contains(block, test)))
}

struct Expander<'a> {
    macros: &'a [Routine],
    size: usize,
}

/// The parameters of the macro that is being expanded, with their arguments.
type Arguments<'a> = Option<&'a [(&'a Name, &'a Expr)]>;

impl Expander<'_> {
    fn grow(&mut self, depth: usize, at: Position) -> Reading<()> {
        self.size += 1;
        if depth > 4 * NESTING {
            return Err(Halt::over(at, "nesting once macros are expanded", 4 * NESTING));
        }
        if self.size > most::EXPANSION {
            return Err(Halt::over(at, "the size of an algorithm once macros are expanded", most::EXPANSION));
        }
        Ok(())
    }

    fn block(&mut self, block: &[Statement], arguments: Arguments<'_>, depth: usize) -> Reading<Vec<Statement>> {
        let mut expanded = Vec::new();
        for Statement { action, exprs, blocks, at } in block {
            self.grow(depth, *at)?;
            let exprs = exprs.iter().map(|expr| self.expr(expr, arguments, 0)).collect::<Reading<Vec<_>>>()?;
            if let Action::Macro(name) = action {
                let callee = self.macros.iter().find(|known| known.head.name == *name).ok_or_else(|| {
                    let known = self.macros.iter().map(|known| &*known.head.name);
                    Halt::with(*at, Diagnostic::general(format!("there is no macro {name}")).suggesting(name, known))
                })?;
                check_arity(name, callee.params.len(), exprs.len(), *at)?;
                let arguments: Vec<_> = callee.params.iter().map(|param| &param.name).zip(&exprs).collect();
                expanded.extend(self.block(&callee.body, Some(&arguments), depth + 1)?);
                continue;
            }
            if arguments.is_some() && matches!(action, Action::Label(_) | Action::While) {
                return Err(Halt::at(*at, "a macro can't hold a label or a `while`"));
            }
            let blocks = blocks.iter().map(|block| self.block(block, arguments, depth + 1)).collect::<Reading<_>>()?;
            let mut action = action.clone();
            if let Action::With { name, .. } = &mut action
                && let Some(renamed) = argument(arguments, name).and_then(Expr::as_name)
            {
                *name = renamed.clone();
            }
            expanded.push(Statement { action, exprs, blocks, at: *at });
        }
        Ok(expanded)
    }

    fn expr(&mut self, expr: &Expr, arguments: Arguments<'_>, depth: usize) -> Reading<Expr> {
        self.grow(depth, expr.at)?;
        let mut kind = expr.kind.clone();
        if let Kind::Name(name) = &mut kind
            && let Some(argument) = argument(arguments, name)
        {
            match argument.as_name() {
                Some(other) => *name = other.clone(),
                None => return Ok(Expr { at: expr.at, ..self.expr(argument, None, depth)? }),
            }
        }
        let args = expr.args.iter().map(|arg| self.expr(arg, arguments, depth + 1)).collect::<Reading<_>>()?;
        Ok(Expr::new(kind, args, expr.at))
    }
}

fn argument<'a>(arguments: Arguments<'a>, name: &Name) -> Option<&'a Expr> {
    arguments?.iter().find(|(param, _)| *param == name).map(|(_, argument)| *argument)
}

pub fn check_arity(name: &str, wanted: usize, given: usize, at: Position) -> Reading<()> {
    if wanted == given {
        return Ok(());
    }
    Err(Halt::at(at, format!("{name} takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" })))
}

struct Labeller {
    /// Missing labels are added, as the translator would add them, and are not errors.
    may_add: bool,
    added: usize,
}

impl Labeller {
    /// `need` says why the next statement needs a label. `assigned` has the variables assigned since the last one.
    fn block(
        &mut self,
        block: &mut Vec<Statement>,
        mut need: Option<&'static str>,
        assigned: &mut FxHashSet<Name>,
        in_with: bool,
    ) -> Reading<()> {
        for mut statement in std::mem::take(block) {
            let previous = block.last().map(|previous| &previous.action);
            let assigns_again = |statement: &Statement| targets(statement).any(|name| assigned.contains(name));
            match (&statement.action, previous) {
                (Action::Label(_), _) if in_with => return Err(Halt::at(statement.at, "a `with` can't hold a label")),
                (Action::Label(_), _) | (Action::Return | Action::Goto(_), Some(Action::Call(_))) => need = None,
                (Action::While, Some(Action::Label(_))) => {}
                (Action::While, _) => need = Some("it is a `while`"),
                (Action::Assign, _) if assigns_again(&statement) => need = Some("its step has assigned that variable"),
                (Action::With { .. }, _) if self.may_add && contains(&statement.blocks[0], &assigns_again) => {
                    need = Some("its step has assigned one of its variables");
                }
                _ => {}
            }
            if let Some(reason) = need.take() {
                if in_with || !self.may_add {
                    return Err(Halt::at(statement.at, format!("this statement needs a label, as {reason}")));
                }
                self.added += 1;
                let action = Action::Label(format!("Lbl_{}", self.added).into());
                block.push(Statement { action, exprs: Vec::new(), blocks: Vec::new(), at: statement.at });
                assigned.clear();
            }
            if matches!(statement.action, Action::Label(_)) {
                assigned.clear();
            }
            assigned.extend(targets(&statement).cloned());
            if !statement.blocks.is_empty() {
                let (before, inside) = (assigned.clone(), in_with || matches!(statement.action, Action::With { .. }));
                for inner in &mut statement.blocks {
                    let mut after = before.clone();
                    self.block(inner, None, &mut after, inside)?;
                    if statement.action != Action::While {
                        assigned.extend(after);
                    }
                }
            }
            let jumps = |s: &Statement| matches!(s.action, Action::Goto(_) | Action::Call(_) | Action::Return);
            let ends_step = |s: &Statement| jumps(s) || matches!(s.action, Action::Label(_));
            if jumps(&statement) {
                need = Some("it follows a `goto`, a `call` or a `return`");
            } else if statement.action != Action::While && statement.blocks.iter().any(|b| contains(b, &ends_step)) {
                need = Some("the one before holds a label, a `goto`, a `call` or a `return`");
            }
            block.push(statement);
        }
        Ok(())
    }
}

/// The variables that `statement` itself assigns.
fn targets(statement: &Statement) -> impl Iterator<Item = &Name> {
    let exprs = if statement.action == Action::Assign { &statement.exprs[..] } else { &[] };
    exprs.iter().step_by(2).filter_map(|target| target.path().0.as_name())
}
