//! The search for the weakest orders with which a program stays safe.
//!
//! A proof is dear and a bug is cheap, so each try is as weak as it can be without one of the runs that broke an earlier
//! try going through. A try that fails adds its run, and the first that holds is a minimum. Where a try is undecided,
//! fewer steps are taken at once, until the one to blame is found and left out.
//!
//! Invariant: orders count as safe only with a certificate, and as failing only with a run that the checker accepts.

use std::collections::BTreeMap;

use crate::certificate::{Certificate, Evidence};
use crate::check;
use crate::decide::{Counterexample, Decision, Verdict, caveats};
use crate::front::{self, Site, Weakened};
use crate::limits::{Budget, Limit};
use crate::program::{Operation, Order};

pub struct Relaxation {
    /// With the weakest orders that are known to be safe.
    proved: Decision,
    /// In the order in which they are weakened.
    sites: Vec<Site>,
    /// The tries that failed. Each has the program of the orders that it was last tried on.
    failed: Vec<Decision>,
    /// Why a step was left undecided.
    undecided: BTreeMap<(Site, Order), String>,
    /// From the proved orders to those that are being tried.
    steps: Vec<(Site, Order)>,
    /// How many steps a try may take.
    width: usize,
}

pub struct Relaxed {
    pub proved: Decision,
    /// In the order of the source.
    pub sites: Vec<Chosen>,
}

pub struct Chosen {
    pub site: Site,
    pub order: Order,
    /// For each order that is one step weaker: the certified verdict that it fails, or why that is not known.
    pub weaker: Vec<(Order, Result<Decision, String>)>,
}

impl Relaxation {
    /// `proved` is the verdict `safe` on the source as it is written.
    pub fn new(proved: Decision) -> Relaxation {
        let mut sites = Vec::from_iter(proved.compiled.names.sites.keys().copied());
        // What goes first is likeliest to go. A fence costs more than an order, and a failure should be no stronger than a success.
        sites.sort_by_key(|site| (site.operation != Operation::Fence, site.operation != Operation::Failure));
        let (failed, undecided, steps) = Default::default();
        Relaxation { proved, sites, failed, undecided, steps, width: usize::MAX }
    }

    fn orders(&self) -> Weakened {
        let mut orders = self.proved.compiled.source.settings.weakened.clone();
        orders.extend(self.steps.iter().copied());
        orders
    }

    /// The orders to try next, unless those that are proved are a minimum.
    pub fn propose(&mut self, budget: &Budget) -> Result<Option<Weakened>, Limit> {
        self.steps.clear();
        // No site should be made weak by leaning on the seq_cst of another, so that goes first.
        let nearest = self.sites.iter().filter(|site| site.order == Order::SeqCst);
        let nearest = nearest.map(|&site| (site, Vec::from_iter(site.weaker().last())));
        let all = self.sites.iter().map(|&site| (site, site.weaker().collect()));
        for (site, weaker) in Vec::from_iter(nearest.chain(all)) {
            let mut orders = self.orders();
            let now = site.order_in(&orders);
            for order in weaker.into_iter().filter(|order| order.is_weaker_than(now)) {
                orders.insert(site, order);
                if self.steps.len() < self.width
                    && !self.undecided.contains_key(&(site, order))
                    && self.breaking(&orders, budget)?.is_none()
                {
                    self.steps.push((site, order));
                    break;
                }
            }
        }
        Ok((!self.steps.is_empty()).then(|| self.orders()))
    }

    /// Takes in the verdict on the orders that were proposed, or why there is none.
    pub fn learn(&mut self, tried: Result<Decision, String>, budget: &Budget) -> Result<(), Limit> {
        let why = match tried {
            Ok(decision) if decision.certificate.is_none() => "the search found no bug, but no proof either".to_owned(),
            Ok(decision @ Decision { verdict: Verdict::Safe, .. }) => {
                (self.proved, self.width) = (decision, self.width.saturating_mul(2));
                return Ok(());
            }
            Ok(decision) => {
                self.failed.push(decision);
                if self.breaking(&self.orders(), budget)?.is_some() {
                    return Ok(());
                }
                "it fails, but with no run to show for it".to_owned()
            }
            Err(why) => why,
        };
        self.width = self.steps.len().div_ceil(2);
        if let [step] = self.steps[..] {
            self.undecided.insert(step, why);
        }
        Ok(())
    }

    /// Call this once there is nothing to propose.
    pub fn conclude(mut self, budget: &Budget) -> Result<Relaxed, Limit> {
        let (proved, mut sites) = (self.orders(), Vec::new());
        self.sites.sort();
        for site in self.sites.clone() {
            let (order, mut weaker) = (site.order_in(&proved), Vec::new());
            let below = || site.weaker().filter(|other| other.is_weaker_than(order));
            for next in below().filter(|next| !below().any(|between| next.is_weaker_than(between))) {
                let mut orders = proved.clone();
                orders.insert(site, next);
                let outcome = match self.breaking(&orders, budget)? {
                    Some(failed) => Ok(certified(failed.clone(), budget)?),
                    None => Err(self.undecided[&(site, next)].clone()),
                };
                weaker.push((next, outcome));
            }
            sites.push(Chosen { site, order, weaker });
        }
        let Decision { compiled, question, certificate, reached, .. } = &mut self.proved;
        let (copies, proofs) =
            (compiled.names.sites.values().flatten(), certificate.iter().flat_map(Certificate::proofs));
        *reached = caveats::reached(compiled, &Vec::from_iter(copies.copied()), question.model, proofs, budget).ok();
        Ok(Relaxed { proved: self.proved, sites })
    }

    /// An earlier try whose run breaks the program with these orders too. It is left with that program.
    fn breaking(&mut self, orders: &Weakened, budget: &Budget) -> Result<Option<&Decision>, Limit> {
        for failed in self.failed.iter_mut().rev() {
            front::weaken(&mut failed.compiled, orders);
            let (program, Some(Certificate { proof, .. })) = (&failed.compiled.program, &failed.certificate) else {
                continue;
            };
            let claim = &proof.claim;
            let checked = match &proof.evidence {
                Evidence::Witness(run) => check::witness(program, claim.model, &claim.property, run, budget).map(drop),
                Evidence::Lasso(run) => check::lasso(program, claim.model, &claim.liveness, run, budget).map(drop),
                _ => continue,
            };
            match checked {
                Ok(()) => return Ok(Some(failed)),
                Err(check::Error::Limit(limit)) => return Err(limit),
                Err(check::Error::Rejected { .. }) => {}
            }
        }
        Ok(None)
    }
}

/// Brings the certificate and the verdict of a failed try up to date with its program, which its run breaks.
fn certified(mut failed: Decision, budget: &Budget) -> Result<Decision, Limit> {
    let Decision { compiled, certificate: Some(certificate), verdict, .. } = &mut failed else { return Ok(failed) };
    (certificate.source, certificate.program) = (compiled.source.clone(), compiled.program.clone());
    let claim = &certificate.proof.claim;
    if let Evidence::Witness(run) = &certificate.proof.evidence {
        *verdict = match Counterexample::new(compiled, claim.model, &claim.property, run, budget) {
            Ok(counterexample) => Verdict::Unsafe(counterexample),
            Err(check::Error::Limit(limit)) => return Err(limit),
            Err(rejected) => unreachable!("the checker has just accepted this run: {rejected}"),
        };
    }
    Ok(failed)
}
