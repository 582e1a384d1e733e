(** The checker for the cubes of a basis.

    [check_global] looks at the basis as a whole. [check_slice] covers the
    predecessors of some of its cubes, so that a long replay can be spread over
    several files. Once all have passed, [covered] shows a cube unreachable. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets.
From Sracert.Check.Cubes Require Import Syntax Cover Predecessors.
From Sracert.Check.Cubes.Renamings Require Import Renamings Products.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * The basis as a whole *)

Definition in_range (counts : list nat) : nat -> N -> bool :=
  let bounds := map N.of_nat counts in fun i entry => N.ltb entry (nth i bounds 1%N).

Definition edges_in_range (T : tables) : bool :=
  let (state, value) := (in_range (state_counts T), in_range (value_counts T)) in
  all (fun '(t, groups) =>
         all (fun g =>
                all (fun '(_, s') => state t s') (group_edges g) &&&
                all (fun '(Access x _ w) => match w with Some v => value x v | None => true end) (group_action g))
             groups)
      (numbered (automata T)).

(** There is one entry of each table. *)
Fixpoint entries_in_range (counts : list nat) (entries : list N) : bool :=
  match counts, entries with
  | [], [] => true
  | count :: counts, entry :: entries => N.ltb entry (N.of_nat count) &&& entries_in_range counts entries
  | _, _ => false
  end.

Definition tables_in_range (T : tables) : bool :=
  edges_in_range T &&&
  all (entries_in_range (state_counts T)) (map fst (table_starts T)) &&&
  all (entries_in_range (value_counts T)) (map snd (table_starts T)).

Definition names_exist (T : tables) (c : cube) : bool :=
  let thread t := has_index (state_counts T) t in
  let location x := has_index (value_counts T) x in
  let option o :=
    match o with
    | Read x _ _ (Thread t) => location x &&& thread t
    | Last x | Read x _ _ _ => location x
    end in
  all (fun '(t, _) => thread t) (cube_at c) &&& all (fun '(x, _) => location x) (cube_latest c) &&&
  all (fun '(t, l) => thread t &&& all option l) (cube_lists c).

(** Under SC there are no lists, and under SRA no empty ones. *)
Definition lists_allowed (T : tables) (c : cube) : bool :=
  all (fun '(_, l) => match l with [] => false | _ => weak T end) (cube_lists c).

(** The masks of threads are the longest, so they come last. *)
Definition holds_start (c : cube) (start : list N * list N) : bool :=
  let (states, values) := start in
  let option o :=
    match o with
    | Last _ => true
    | Read _ _ _ (Thread _) => false
    | Read x s _ _ => N.testbit s (nth x values 0%N)
    end in
  all (fun '(_, l) => all option l) (cube_lists c) &&&
  all (fun '(x, s) => N.testbit s (nth x values 0%N)) (cube_latest c) &&&
  all (fun '(t, s) => N.testbit s (nth t states 0%N)) (cube_at c).

Definition check_global (T : tables) (rs : renamings) (cs : list cube) : bool :=
  tables_in_range T &&&
  all (fun c => names_exist T c &&& lists_allowed T c &&& negb (any (holds_start c) (table_starts T))) cs &&&
  (products_in_order rs &&& check_renamings T (listed rs)).

(** * What all checks of one basis share *)

(** A cube, and its preimage under each renaming. Each is worked out when first needed. *)
Record orbit := Orbit { itself : pattern; preimages : N -> pattern }.

Record context := Context {
  context_tables : tables;
  cube_count : N;
  renaming_count : N;
  orbits : array (delayed orbit);
  rules : delayed (list (tid * list rule));
  box_patterns : list pattern
}.

Definition everywhere : pattern := Pattern [] [].

Definition orbit_of (fs : trie (pattern -> pattern)) (g : pattern) : orbit := Orbit g (each_of fs g).

Definition prepare (T : tables) (rs : renamings) (cs : list cube) : context :=
  let ys := symmetries rs in
  let fs := index (map preimage ys) in
  Context T (N.of_nat (length cs)) (N.of_nat (length ys))
    (array_of (Ready (orbit_of Blank everywhere)) (map (fun c => delay (fun _ => orbit_of fs (pattern_of T c))) cs))
    (delay (fun _ => rules_of T))
    (if weak T then [everywhere] else map (pattern_of T) (boxes T)).

Definition need_exists (ctx : context) (n : need) : bool :=
  match n with
  | Need c => N.ltb c (cube_count ctx)
  | Renamed c r => N.ltb c (cube_count ctx) &&& N.ltb r (renaming_count ctx)
  end.

Definition needs_exist (ctx : context) (needs : list need) : bool := all (need_exists ctx) needs.

Definition resolve (ctx : context) (n : need) : pattern :=
  match n with
  | Need c => itself (force (item (orbits ctx) c))
  | Renamed c r => preimages (force (item (orbits ctx) c)) r
  end.

(** * Cover *)

Definition covered (ctx : context) (needs : list need) : cube -> bool :=
  if needs_exist ctx needs then
    let gs := map (resolve ctx) needs in fun d => cover gs (region_of (pattern_of (context_tables ctx) d))
  else fun _ => false.

(** Cube [c] and its needs cover its predecessors. *)
Definition check_cube (ctx : context) (c : N) (needs : list need) : bool :=
  let candidates := Need c :: needs in
  needs_exist ctx candidates &&&
  all (check_thread (box_patterns ctx) (map (resolve ctx) candidates) (region_of (resolve ctx (Need c))))
      (force (rules ctx)).

(** [needs] has a list for each of the cubes from [first] on. *)
Fixpoint check_slice (ctx : context) (first : N) (needs : list (list need)) : bool :=
  match needs with
  | [] => true
  | own :: needs => check_cube ctx first own &&& check_slice ctx (N.succ first) needs
  end.
