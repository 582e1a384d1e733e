(** The checker for view bases, as docs/certificate-c11.md describes it.

    [check_view_part] covers the predecessors of a run of cubes, and [check_view_basis]
    does all the rest. Neither depends on the other's result, so a replay can run
    them side by side. ViewBasisSound.v puts the results together. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable C11.
From Sracert.Check.Data Require Import Prelude.
From Sracert.Check.Cubes Require Import Syntax.
From Sracert.Check.Cubes.Renamings Require Import Products.
From Sracert.Check.Threads Require Import Step.
From Sracert.Check.Tables Require Import Edges Trees Residues Hangs.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Checker.
From Sracert.Check.C11.Tables Require Import Goals.
From Sracert.Check.C11 Require Import Renamings.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** A program, and the model under which a view basis speaks of it. *)
Inductive subject := UnderC11 (p : ordered_program) | UnderRA (p : program).

Definition program_of (s : subject) : ordered_program :=
  match s with UnderC11 p => p | UnderRA p => release_acquire p end.

(** A view basis, less the needs of its cubes, of which each part takes its own. *)
Record view_basis := ViewBasis {
  view_listing : listing;
  view_renamings : renamings;
  view_origins : list (list N * list N);  (* these count as starts too *)
  view_holders : list holder;
  is_interleaved : bool;
  view_cubes : list view_cube;
  view_clause_trees : list tree;
  view_hang_tree : tree;
  goal_needs : list (list need)
}.

(** A piece of a tree comes as a cube of SRA with no lists. *)
Definition piece_cube (c : cube) : view_cube := ViewCube (cube_at c) (cube_latest c) [].

Section Check.
  Variables (s : subject) (p : ordered_program) (bad : property) (b : view_basis).
  Variables (w : workings) (nodes : tid -> list node).
  Notation L := (view_listing b).

  Definition view_tables_of : view_tables := {|
    interleaved := is_interleaved b;
    kept := view_holders b;
    state_sizes := map (@length _) (listed_states L);
    value_sizes := map (@length _) (listed_values L);
    view_automata := map (fun t => view_automaton p t (nodes t)) (all_threads (core p));
    view_starts := listed_starts (core p) w ++ view_origins b
  |}.

  Definition prepared (T : view_tables) : view_context :=
    view_prepare T (map view_preimage (symmetries (view_renamings b))) (view_cubes b).

  Definition check_orders : bool :=
    all (fences_choose p) (all_threads (core p)) &&&
    (negb (is_interleaved b) ||| match s with UnderC11 _ => only_seq_cst p | UnderRA _ => false end).

  Definition check_view_names (ctx : view_context) : bool :=
    Nat.eqb (length (goal_needs b)) (length (threads (core p))) &&& all (view_needs_exist ctx) (goal_needs b).

  (** The machine follows C11 only as far as the first race, so there races count whatever [bad] says. *)
  Definition race_goals (shadows : list shadow) (t : tid) : list view_cube :=
    match s with
    | UnderC11 _ => shadow_races p (code w) shadows t (nodes t)
    | UnderRA _ => stale_races bad (code w) L t (nodes t)
    end.

  Definition check_goals (ctx : view_context) (shadows : list shadow) (t : tid) : bool :=
    all (view_covered ctx (nth t (goal_needs b) []))
        (view_escapes (is_interleaved b) p t (nodes t) ++ race_goals shadows t).

  (** The tables simulate the machine, no race counts, and [rest] holds. *)
  Definition check_view_tables (rest : view_context -> bool) : bool :=
    check_listing (core p) L w &&& check_orders &&&
    let T := view_tables_of in
    view_check_global T (view_cubes b) &&& check_view_renamings T (view_renamings b) &&&
    let ctx := prepared T in
    check_view_names ctx &&& all (check_goals ctx (ticked_shadows T)) (all_threads (core p)) &&& rest ctx.

  Definition check_view_bad_states (ctx : view_context) : bool :=
    let covered needs := let test := view_covered ctx needs in fun c => test (piece_cube c) in
    all (tree_named L (view_needs_exist ctx))
        (if hangs bad then view_hang_tree b :: view_clause_trees b else view_clause_trees b) &&&
    check_clauses (lookup_tries (code w)) L covered (clauses bad) (view_clause_trees b) &&&
    (negb (hangs bad) ||| check_hangs (code w) L nodes covered (view_hang_tree b)).

  Definition check_view_claim : bool := check_view_tables check_view_bad_states.
End Check.

Definition view_context_of (s : subject) (bad : property) (b : view_basis) : view_context :=
  let p := program_of s in
  let w := workings_of RA (core p) bad (view_listing b) in
  prepared b (view_tables_of p b w (nodes_of RA w (view_listing b))).

(** [needs] has a list for each of the cubes from [first] up to, but not including, [next]. *)
Definition check_view_part (s : subject) (bad : property) (b : view_basis)
    (first next : N) (needs : list (list need)) : bool :=
  N.eqb (first + N.of_nat (length needs)) next &&& view_check_slice (view_context_of s bad b) first needs.

(** [b] has [count] cubes, and all that it asks beyond the cover of their predecessors holds. *)
Definition check_view_basis (s : subject) (bad : property) (b : view_basis) (count : N) : bool :=
  let p := program_of s in
  let w := workings_of RA (core p) bad (view_listing b) in
  N.eqb (N.of_nat (length (view_cubes b))) count &&& check_view_claim s p bad b w (nodes_of RA w (view_listing b)).

(** [check_view_basis], and [check_view_part] of all the cubes. They share the paths from each state. *)
Definition check_view_whole (s : subject) (bad : property) (b : view_basis)
    (count : N) (needs : list (list need)) : bool :=
  let p := program_of s in
  let w := workings_of RA (core p) bad (view_listing b) in
  let nodes := nodes_of RA w (view_listing b) in
  (N.eqb (N.of_nat (length (view_cubes b))) count &&& check_view_claim s p bad b w nodes) &&&
  (N.eqb (N.of_nat (length needs)) count &&& view_check_slice (prepared b (view_tables_of p b w nodes)) 0 needs).
