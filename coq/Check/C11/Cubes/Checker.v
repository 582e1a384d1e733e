(** The checker for the cubes of a view basis.

    [view_check_global] looks at the basis as a whole. [view_check_slice] covers the
    predecessors of some of its cubes, so that a long replay can be spread over several
    files. Once all have passed, [view_covered] shows a cube unreachable. A renaming
    is given here as the function that takes a pattern to its preimage. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets Memo Handles.
From Sracert.Check.Cubes Require Import Syntax Cover Checker.
From Sracert.Check.Cubes.Renamings Require Import Products.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Patterns Cover Predecessors.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * The basis as a whole *)

Section Names.
  Variable T : view_tables.

  Definition thread_exists (t : tid) : bool := has_index (state_sizes T) t.
  Definition location_exists (x : loc) : bool := has_index (value_sizes T) x.

  Definition holder_exists (h : holder) : bool :=
    match h with
    | Cur t | Acq t | Rel t | Seq t | Pending t | Passed t => thread_exists t
    | Later x | Newest x => location_exists x
    | Global => true
    end.

  Fixpoint chain_exists (l : chain mask) : bool :=
    match l with
    | Done => true
    | Behind (x, PlainWrite) => location_exists x
    | Behind (x, (PlainRead t | AtomicWrite t | AtomicRead t)) => location_exists x &&& thread_exists t
    | Then o later =>
        location_exists (spot o) &&& match written_by o with Thread t => thread_exists t | _ => true end &&&
        chain_exists later
    end.

  Definition well_named (c : view_cube) : bool :=
    all thread_exists (map fst (view_at c)) &&& all location_exists (map fst (view_latest c)) &&&
    all (fun '(h, l) => holder_exists h &&& keeps T h &&& match l with Done => false | _ => chain_exists l end)
        (view_lists c).
End Names.

(** At a start each location has one message, and no shadow is due. *)
Fixpoint reads_start (values : list N) (l : chain set) : bool :=
  match l with
  | Done => true
  | Behind _ => false
  | Then o later =>
      has (as_latest o) (nth (spot o) values 0%N) &&& narrower Initial (written_by o) &&& negb (skips o later) &&&
      reads_start values later
  end.

Definition holds_view_start (T : view_tables) (c : view_cube) : list N * list N -> bool :=
  let ls := wanted_lists (view_pattern_of T c) in
  fun start => all (reads_start (snd start)) (map snd ls) &&& holds_start (Cube (view_at c) (view_latest c) []) start.

Definition view_check_global (T : view_tables) (cs : list view_cube) : bool :=
  tables_in_range (unordered T) &&& all (holder_exists T) (kept T) &&&
  all (fun c => well_named T c &&& negb (any (holds_view_start T c) (view_starts T))) cs.

(** * What all checks of one basis share *)

(** Whatever is delayed is worked out when first needed. *)
Record view_context := ViewContext {
  tables_of : view_tables;
  cube_total : N;
  renaming_total : N;
  patterns : array (delayed (view_pattern * (N -> view_pattern)));  (* each cube, and its preimages *)
  view_rules : delayed (list (tid * list (fan * view_effect)));
  stale_at : positive -> set * set  (* by a location's code *)
}.

Definition with_preimages (fs : trie (view_pattern -> view_pattern)) (g : view_pattern) := (g, each_of fs g).

Definition view_prepare (T : view_tables) (preimages : list (view_pattern -> view_pattern)) (cs : list view_cube) :=
  let fs := index preimages in
  ViewContext T (N.of_nat (length cs)) (N.of_nat (length preimages))
    (array_of (Ready (with_preimages Blank (ViewPattern [] [])))
              (map (fun c => delay (fun _ => with_preimages fs (view_pattern_of T c))) cs))
    (delay (fun _ => view_rules_of T))
    (cached (fun k => stale_values T (decode k))).

Definition candidate (ctx : view_context) (n : need) : option view_pattern :=
  let c := match n with Need c | Renamed c _ => c end in
  if N.ltb c (cube_total ctx) then
    let (itself, preimages) := force (item (patterns ctx) c) in
    match n with
    | Need _ => Some itself
    | Renamed _ r => if N.ltb r (renaming_total ctx) then Some (preimages r) else None
    end
  else None.

Definition view_needs_exist (ctx : view_context) (needs : list need) : bool :=
  match all_some (candidate ctx) needs with Some _ => true | None => false end.

(** * Cover *)

Definition view_covered (ctx : view_context) (needs : list need) : view_cube -> bool :=
  match all_some (candidate ctx) needs with
  | Some gs => fun d => view_cover (stale_at ctx) gs (view_region_of (view_pattern_of (tables_of ctx) d))
  | None => fun _ => false
  end.

(** Cube [c] and its needs cover its predecessors. *)
Definition view_check_cube (ctx : view_context) (c : N) (needs : list need) : bool :=
  match candidate ctx (Need c), all_some (candidate ctx) needs with
  | Some g, Some gs =>
      all (all_predecessors (tables_of ctx) (view_cover (stale_at ctx) (g :: gs)) (view_region_of g))
        (force (view_rules ctx))
  | _, _ => false
  end.

(** [needs] has a list for each of the cubes from [first] on. *)
Definition view_check_slice (ctx : view_context) (first : N) (needs : list (list need)) : bool :=
  all (fun '(c, own) => view_check_cube ctx c own) (number first needs).
