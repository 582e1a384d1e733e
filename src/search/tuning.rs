//! The constants that tune the search, each with its reason.
//!
//! Invariant: none of them can make an answer wrong. They decide how soon it comes, and when the search gives up.

use std::ops::{Range, RangeInclusive};
use std::time::Duration;

// Tables

/// The limits on a table's size. A program that passes one is taken to count without bound.
pub const MOST_VALUES: usize = 10_000;
pub const MOST_STATES: usize = 200_000;
/// Closing the tables may diverge on a finite program. Past these sizes, sampled tables are much the smaller.
pub const CLOSED_VALUES: usize = 64;
pub const CLOSED_STATES: usize = 20_000;
/// The paths followed and the instructions folded in one closure, so that a failed one wastes little time.
pub const CLOSED_PATHS: usize = 400_000;
pub const CLOSED_FOLDS: usize = 4_000_000;
/// A few doomed states cost nothing, and make for plainer invariants than escapes do.
pub const MOST_DOOMED: usize = 32;
/// Once walks have met this many values of a location, closing is tried again, and may find some times as many.
pub const VALUES_TO_CLOSE_AGAIN: RangeInclusive<usize> = 32..=256;
pub const CLOSED_GROWTH: usize = 8;
/// From this many values on a location is wide. Pointers and packed flags have fewer, and are better taken one by one.
pub const WIDE: usize = 48;
/// The steps of the first round of walks that look for table entries. It is short, as each further round doubles.
pub const FIRST_ROUND: usize = 4_000;

// Classes of states

/// Classes are tried once a thread has this many states in closed tables, or in tables that walks are discovering.
/// Walks list fewer states than classes need, and so make for a smaller certificate if they come to an end.
pub const MANY_CLOSED_STATES: usize = 1_000;
pub const MANY_STATES: usize = 4_000;
/// The limits on the tables that classes are made from. A certificate lists their states, and Coq has to follow.
pub const QUOTIENT_STATES: usize = 400_000;
pub const QUOTIENT_VALUES: usize = 64;
/// The instructions run to make those tables, and the parts of signatures met for one thread: a few seconds each.
pub const QUOTIENT_WORK: usize = 50_000_000;
pub const REFINING_WORK: usize = 100_000_000;
/// With more classes than this in a thread, walks would not see enough pairs of them.
pub const MOST_CLASSES: usize = 10_000;
/// Classes rule out turns. So where a location looks like a counter that wraps, they must save this factor.
pub const GAIN_OVER_TURNS: usize = 24;
/// A thread that starts with a wider choice than this is picking a value, not taking turns at jobs.
pub const MOST_FACETS: usize = 8;

// Blurring

/// Locations are blurred only in tables with so many edges. Fewer are quick to prove. The end bounds all tries together.
pub const BLUR_EDGES: Range<usize> = 400..200_000;
/// With this many equal threads, even small tables may take a long proof.
pub const BLUR_POINTS: usize = 4;
/// How many orbits of locations are tried, and the work of the runs that may show one to matter: a few milliseconds.
pub const MOST_BLURS: usize = 8;
pub const BLUR_WORK: usize = 300_000;
/// The proof for a blurred program is given up after this many guesses, as it was meant to be the easy one.
pub const MOST_SEEDS: usize = 2_000;

// Samples

/// The most steps that walks take before the first guess. After that, refutations find what is missing sooner.
pub const FIRST_SAMPLING: usize = 1_000_000;
/// The same with facets. Sets of states are long then, and a refutation costs as much as many walks.
pub const FACET_SAMPLING: usize = 3_000_000;
/// On tables with fewer entries, all but the first so many of those steps wait until the proof starts over.
pub const FEW_ENTRIES: usize = 1_500;
pub const EARLY_SAMPLING: usize = 200_000;
/// With turns, the most steps times images. What a step shows is recorded for each image, and teaches as much more.
pub const FIRST_IMAGES: usize = 8_000_000;
/// From this many images under turns on, only pairs of facts count, as marking triples takes most of the time.
pub const MANY_IMAGES: usize = 32;
/// The steps of a walk, at first and at most. Short walks stay near new states, and long ones save refutations.
pub const FIRST_LENGTH: usize = 15;
pub const MOST_LENGTH: usize = 60;
/// After a refutation walks take this many steps, as the state that it found has neighbours that no sample shows.
pub const STEPS_PER_REFUTATION: usize = 2_000;
/// Walks grow longer each time there have been this many refutations, which show that they are too short.
pub const REFUTATIONS_PER_LENGTH: usize = 4;
/// How many messages of one location a walk keeps. A thread that never looks would keep them all.
pub const MOST_MESSAGES: usize = 48;
/// How many of a holder's stale messages of one location give facts, newest first. Older ones mostly repeat them.
pub const MOST_STALE: usize = 12;
/// Past this many facts in a state, only pairs of them count: there would be too many triples.
pub const MOST_FOR_TRIPLES: usize = 96;
/// Where a location is wide, how many samples are kept with one entry and the same places of all threads.
pub const SAMPLES_PER_FILE: usize = 4;
/// How many runs leave a thread far behind, and for how many changes of value at most. Each keeps all its messages.
pub const MOST_LAGGING_RUNS: usize = 32;
pub const MOST_LAG: usize = 2_048;
/// Such a run ends after this many steps that change no wide location, as the others then wait for that thread.
pub const IDLE_STEPS: usize = 100;
/// How many of its last states are kept: enough to see the others at each place of a short loop.
pub const LAGGING_SAMPLES: usize = 12;

// Symmetry

/// Fewer equal threads than this are quicker to list than to match.
pub const FEWEST_POINTS: usize = 3;
/// How many threads are matched. The order of their group still fits in 64 bits, and further ones are listed.
pub const MOST_POINTS: usize = 20;
/// From this many points on, a widening does for a whole class of them what it has done for one.
pub const MATED_POINTS: usize = 5;
/// The words that the transpositions of the points may take. Past that, fewer threads are matched.
pub const MOST_SWAP_WORDS: usize = 32 << 20;
/// Every query visits each listed renaming, so more cost more than they save. A subgroup is used instead.
pub const MOST_RENAMINGS: usize = 120;
/// The slots that one query may fill before it takes it that there is no match. That is over a thousand times the usual.
pub const MOST_MATCHING: usize = 1 << 20;
/// Images of conjuncts are quick to make again. In tests that happens often, and changes nothing.
pub const MOST_MATCHER_BYTES: usize = if cfg!(test) { 1 << 20 } else { 32 << 20 };
/// Up to this order a certificate has whole renamings, which every version can read. Past it, products check sooner.
pub const MOST_WHOLE: usize = 24;
/// How many threads of a block move in the first walks. Most cubes speak of no more, and each multiplies the samples.
pub const FIRST_MOVERS: usize = 4;
/// The same where the tables do not close. Something there counts, and mostly it counts all the threads.
pub const COUNTED_MOVERS: usize = 6;
/// While there are fewer samples than this, one more thread may move each time that the walks run dry.
pub const FEW_SAMPLES: usize = 2_000;
/// How many points a guess may speak of at first, and at most before there is no bound. Most locks need no more.
pub const FIRST_WIDTH: usize = 3;
pub const LAST_WIDTH: usize = 5;
/// A bound holds only where a block has this many more points. Short queues are quicker to follow than to avoid.
pub const SPARE_POINTS: usize = 4;
/// After this many bans one more point is allowed, as the search for narrower guesses is then not converging.
pub const MOST_BANS: usize = 400;
/// How many narrower guesses are examined in place of banned ones. They come best first.
pub const NARROW_GUESSES: usize = 3;
/// The search for liveness keeps at most this many images of a cube, and tries as many of a proof.
pub const MOST_IMAGES: usize = 5_040;
/// How often a tie that the threads leave open is broken by a guess. Each costs a whole colouring.
pub const MOST_TIES: usize = 16;
/// Fewer turns than this save less than it costs to find them.
pub const FEWEST_TURNS: usize = 5;
/// Turns are listed, each with a word for every entry. Their number and their words are bounded.
pub const MOST_TURNS: usize = 4_096;
pub const MOST_TURN_WORDS: usize = 16 << 20;
/// How often values that look alike may prove not to be turns of each other. Each costs a whole colouring.
pub const MOST_MISSED_TURNS: usize = 2;

// Guesses

/// Guesses have at most this many options, so there are finitely many, and the search ends.
pub const MOST_OPTIONS: usize = 32;
/// How many widenings are compared, and how often the best is trimmed. Each costs a pass over its predecessors.
pub const WIDENINGS: usize = 4;
pub const TRIMS: usize = 4;
/// So many threads with sets may grow together. With two, that costs a widening and gains nothing.
pub const FEWEST_TOGETHER: usize = 3;
/// Of a set with entries in this many words, the index of cubes looks at one entry in each. An entry costs a row in every block.
pub const LONG_SET: usize = 48;
/// How many samples that veto a guess are added at once. With fewer, the next guess is often as wrong.
pub const MOST_VETOES: usize = 4;
/// When this many cubes stand, the search starts over: the samples that it has gathered make for better first guesses.
/// Doing so sooner costs more than it saves.
pub const RESTART: usize = 1_500;

// Workers

/// Each worker has its own cache of columns, and more workers than this would gain little for that memory.
pub const MOST_WORKERS: usize = 8;
/// Columns are quick to make again, so a larger cache gains little.
pub const MOST_CACHE_BYTES: usize = 256 << 20;
/// The first cubes decide the shape of the proof, so until there are this many each sees all those before it.
pub const SHARED_FROM: usize = 100;
/// It does not depend on the number of workers, and so neither does the proof.
pub const JOBS_PER_ROUND: usize = 16;

// Inexact predecessors

/// How many samples of a predecessor are tried before it leaves a phantom. A real state teaches far more.
pub const TRIES_BEFORE_A_PHANTOM: usize = 256;
/// Reachability over views is undecidable, so phantoms need not end. A proof that is found takes far fewer.
pub const MOST_PHANTOMS: usize = 2_000;

// The scout

/// The work, in units of about 10 ns, that stands for a step of a walk, and for a guess with no cubes to compare it to.
pub const WALK_STEP_WORK: usize = 100;
pub const GUESS_WORK: usize = 25_000;
/// Each cube that stands makes a guess this much dearer.
pub const CUBE_WORK: usize = 100;
/// Likewise for a step of the scout, and for a new table entry or anything else that runs the core program.
pub const RUN_STEP_WORK: usize = 25;
pub const ENTRY_WORK: usize = 300;
/// The backward search does this much work alone, which is enough for most proofs. Then the scout gets one part in so many.
pub const SCOUT_FROM: usize = 10_000_000;
pub const SCOUT_SHARE: usize = 10;
/// The work of a last look for a bug. The answer is otherwise `unknown`, and that should come promptly.
pub const LAST_LOOK: usize = 10_000_000;
/// Updates are barred only if the group may grow by this factor, as trying costs new tables and at least this much work.
pub const BARRING_GAIN: usize = 3;
pub const FIRST_SURVEY: usize = 4_000_000;
/// The steps of the shortest runs. Samples have seen to what is shorter.
pub const SHORTEST_RUN: usize = 64;
/// How many messages of a location a run with stale reads keeps: few, which is quick, or enough for a byte to wrap often.
pub const FEW_MESSAGES: usize = 16;
pub const MANY_MESSAGES: usize = 2_048;
/// An eager thread keeps its turn for so many steps after the last that was new, which spans a round of most loops.
pub const EAGER_STEPS: usize = 48;
/// A run ends when all its threads have come to rest this often, with no value changed.
pub const MOST_WAKINGS: usize = 6;

// Liveness

/// After exploring this many samples the search looks for a lasso, so that a shallow one does not wait for the whole graph.
pub const EARLY_LOOKS: [usize; 2] = [10_000, 100_000];
/// How many messages of one location a sample of the graph keeps. There are many samples, and refutations find the rest.
pub const GRAPH_MESSAGES: usize = 12;
/// How many brackets are compared for the one with the most nodes. Each costs a pass over those nodes.
pub const BRACKETS_TRIED: usize = 4;
/// Ranking stops at this many components that it can't rank. Each is searched for a loop.
pub const MOST_STUCK: usize = 16;
/// From how many nodes of a component a loop with stale reads is looked for, and among how many samples from each.
pub const LOOP_STARTS: usize = 64;
pub const MOST_EXACT_SAMPLES: usize = 100_000;
/// How many widenings are compared for a ranked cube. The index has every sample of the graph, so each is dear.
pub const RANKED_WIDENINGS: usize = 2;
/// The search goes on after this many covers fail, as each may enlarge the graph, before the nodes are ranked again.
pub const MOST_MISSES: usize = 256;

// Words of an answer

/// The steps of the first and last round of walks that look for reached places. They only feed warnings.
pub const FIRST_REACHING: usize = 500;
pub const MOST_REACHING: usize = 64_000;
/// A shorter round that meets nothing new says little.
pub const SURE_REACHING: usize = 2_000;
/// In tables that are growing, this many values for each thread are suspect. Bounded programs seldom have as many.
pub const SUSPECT_VALUES: usize = 100;
/// The turns in each half of a long run, and the values that are suspect after the first: enough for a counter to show.
pub const HALF_RUN: usize = 8_000;
pub const HALF_RUN_VALUES: usize = 25;
/// The long run comes after the user's limit was reached, so it gets only a moment more.
pub const LONG_RUN_TIME: Duration = Duration::from_millis(500);

// The forward search

/// The work at which each effort gives up, in units of about 10 ns: a few milliseconds, part of a second, a few seconds.
pub const GLANCE_WORK: usize = 200_000;
pub const BRIEF_WORK: usize = 3_000_000;
pub const MODERATE_WORK: usize = 120_000_000;
/// The work between two looks at the budget, which cost more than a step.
pub const CHECK_EVERY: usize = 20_000;
/// How many states a thread may spin through before the question of a hang is left open.
pub const SPIN_STATES: usize = 10_000;
/// The steps of the first graphs that are searched for a witness under C11. The smallest litmus test needs four.
pub const FIRST_DEPTH: usize = 4;

// Shrinking

/// The steps that may be played in all: so many for a start, more for each step of the witness, and at most.
pub const FUEL: usize = 60_000;
pub const FUEL_FOR_EACH_STEP: usize = 100;
pub const MOST_FUEL: usize = 1_000_000;
/// How many variables of a condition, or registers and locations of a new machine, cost as much as a step.
pub const ITEMS_IN_A_STEP: usize = 16;
/// How many strides a thread may take to find its way back to the script. A longer detour seldom saves steps.
pub const DETOUR: usize = 12;
