//! Finds the images of one cube that hold a sample, or that contain or cut another cube.

use smallvec::SmallVec;

use super::conjuncts::{Conjunct, Conjuncts, Term};
use super::pattern::Pattern;
use crate::cube::{Cube, Fit, Space, bits};
use crate::search::sampling::Sample;
use crate::search::symmetry::points::{self, Permutation, Points};
use crate::search::symmetry::{Element, Group};
use crate::search::tuning::{MOST_MATCHER_BYTES, MOST_MATCHING};

/// What the images are held against.
pub enum Subject<'s> {
    Sample(&'s Sample),
    Cube {
        cube: &'s mut Cube,
        /// Those of its points that can be swapped. Cuts keep them so.
        classes: &'s [Points],
        may_cut: bool,
    },
}

/// The cubes of one pool as patterns, each made when it is first needed.
#[derive(Debug, Default)]
pub struct Matcher {
    conjuncts: Conjuncts,
    patterns: Vec<Option<Box<Pattern>>>,
}

struct Search<'m, 's, F> {
    space: &'m Space,
    group: &'m Group,
    conjuncts: &'m mut Conjuncts,
    pattern: &'m Pattern,
    subject: Subject<'s>,
    /// The images of the slots that are filled.
    element: Element,
    /// For each crowd, the points that suit it.
    suited: SmallVec<[Points; 4]>,
    fuel: usize,
    used: F,
}

impl Matcher {
    /// Whether an image of `cube`, whose number is `id`, holds `subject`, or what its images leave of that when they cut it.
    /// `used` hears of each image that cuts, and last of that one. All have the same `listed` part.
    pub fn apply(
        &mut self,
        (space, group): (&Space, &Group),
        (id, cube): (u32, &Cube),
        listed: u32,
        subject: Subject,
        used: impl FnMut(Element),
    ) -> bool {
        if self.conjuncts.bytes() > MOST_MATCHER_BYTES {
            *self = Matcher::default();
        }
        let Matcher { conjuncts, patterns } = self;
        patterns.resize_with(patterns.len().max(id as usize + 1), || None);
        let pattern = patterns[id as usize].get_or_insert_with(|| {
            let terms = Conjunct::of(space, cube).map(|conjunct| conjuncts.term(group, conjunct)).collect();
            Box::new(Pattern::new(space, group, conjuncts, terms, None))
        });
        let (element, suited) = (Element { listed, ..Element::IDENTITY }, SmallVec::new());
        Search { space, group, conjuncts, pattern, subject, element, suited, fuel: MOST_MATCHING, used }
            .descend(0, 0, None)
    }
}

impl<F: FnMut(Element)> Search<'_, '_, F> {
    /// `Cut` means that the subject sticks out of the image of `term`, and that cutting that out may narrow it.
    #[inline(always)]
    fn fit(&mut self, term: Term) -> Fit {
        let number = self.conjuncts.image(self.group, term, &self.element);
        let holds = |holds| if holds { Fit::Contains } else { Fit::Apart };
        match (&self.subject, self.conjuncts.set_or_list(number)) {
            (Subject::Sample(sample), Ok((component, set))) => holds(bits::contains(set, sample.entry(component))),
            (Subject::Sample(sample), Err(list)) => holds(sample.can_read(list)),
            (Subject::Cube { cube, .. }, Ok((component, set))) => cube.compare_set(self.space, component, set),
            (Subject::Cube { cube, .. }, Err(list)) => cube.compare_list(self.space, list),
        }
    }

    /// Goes on from `depth` slots that have taken the points `taken`. The subject sticks out at `missed`, if anywhere.
    fn descend(&mut self, depth: usize, taken: Points, mut missed: Option<Term>) -> bool {
        let (pattern, may_cut) = (self.pattern, matches!(self.subject, Subject::Cube { may_cut: true, .. }));
        for &term in pattern.terms(depth) {
            match self.fit(term) {
                // A miss of a hint stands until its conjunct is tested, and there may have been cuts meanwhile.
                Fit::Contains => missed = missed.filter(|missed| missed.of != term.of),
                Fit::Cut if may_cut && missed.is_none_or(|missed| missed.of == term.of) => missed = Some(term),
                _ => return false,
            }
        }
        let Some(slot) = pattern.slots.get(depth) else {
            return match missed {
                Some(term) => self.cut(term),
                None => {
                    (self.used)(pattern.complete(&self.element));
                    true
                }
            };
        };
        let spare = u32::from(may_cut && missed.is_none());
        if depth == pattern.singles && !self.count(taken, spare) {
            return false;
        }
        let mut choices = slot.choices(&self.element.points, taken);
        if let Subject::Cube { classes, .. } = self.subject {
            let lowest = |class: Points| class & class.wrapping_neg();
            choices &= classes.iter().map(|class| lowest(class & !taken)).sum::<Points>();
        }
        for point in points::each(choices) {
            let too_few = |crowd: usize| ((self.suited[crowd] & !taken) >> point).count_ones() + spare <= slot.later;
            if self.fuel == 0 || slot.crowd.is_some_and(too_few) {
                break;
            }
            self.fuel -= 1;
            self.element.points.0[slot.point] = point as u8;
            if self.descend(depth + 1, taken | 1 << point, missed) {
                return true;
            }
        }
        false
    }

    /// Finds the points that suit each crowd, and says whether at most `spare` are lacking.
    fn count(&mut self, taken: Points, spare: u32) -> bool {
        self.suited.clear();
        let (mut lacking, mut wanted) = (0, 0);
        for crowd in &self.pattern.crowds {
            let mut suited: Points = 0;
            for point in points::each(crowd.block & !taken) {
                self.element.points.0[crowd.point] = point as u8;
                suited |= Points::from(crowd.terms.iter().all(|&term| self.fit(term) == Fit::Contains)) << point;
            }
            (lacking, wanted) = (lacking + crowd.size.saturating_sub(suited.count_ones()), wanted + crowd.size);
            if lacking > spare {
                return false;
            }
            self.suited.push(suited);
        }
        self.suited.iter().fold(0, |all, suited| all | suited).count_ones() + spare >= wanted
    }

    /// Cuts out the image that is missed only at `term`, and all that the subject's own symmetry makes of it.
    /// It says whether that left nothing.
    fn cut(&mut self, term: Term) -> bool {
        let Subject::Cube { cube, classes, .. } = &mut self.subject else { unreachable!("only a cube is cut") };
        let first = self.conjuncts.image(self.group, term, &self.element);
        let (mut images, mut done) = (SmallVec::<[_; 16]>::from_slice(&[(first, self.element)]), 0);
        while let Some(&(number, element)) = images.get(done) {
            let fit = match self.conjuncts.get(number) {
                Conjunct::Set(component, set) => cube.cut_set(self.space, *component, set),
                Conjunct::List(list) => cube.cut_list(self.space, list),
            };
            match fit {
                Fit::Contains | Fit::Cut => (self.used)(self.pattern.complete(&element)),
                _ if done == 0 => return false,
                _ => {}
            }
            if fit == Fit::Contains {
                return true;
            }
            let moved: Points = points::each(term.support).map(|point| 1 << element.points.of(point)).sum();
            for (a, b) in points::neighbours(classes).filter(|(a, b)| moved & (1 << a | 1 << b) != 0) {
                let next = Element { points: element.points.then(&Permutation::swap(a, b)), ..element };
                let number = self.conjuncts.image(self.group, term, &next);
                if self.fuel > 0 && images.iter().all(|image| image.0 != number) {
                    self.fuel = self.fuel.saturating_sub(images.len());
                    images.push((number, next));
                }
            }
            done += 1;
        }
        false
    }
}
