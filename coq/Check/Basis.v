(** The checker for bases, as docs/certificate.md describes it.

    [check_part] covers the predecessors of a run of cubes, and [check_basis] does
    all the rest. Neither depends on the other's result, so a replay can run them
    side by side. BasisSound.v puts the results together. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude Hashing.
From Sracert.Check.Cubes Require Import Syntax Checker.
From Sracert.Check.Threads Require Import Step Settle.
From Sracert.Check.Tables Require Import Edges Trees Residues Hangs.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** A basis, less the needs of its cubes, of which each part takes its own. *)
Record basis := Basis {
  basis_values : list (list (option value));
  basis_states : list (list snapshot);
  basis_barred : list access;
  basis_renamings : renamings;
  basis_origins : list (list N * list N);  (* these count as starts too *)
  basis_cubes : list cube;
  constraint_tree : tree;
  clause_trees : list tree;
  hang_tree : tree;
  edge_needs : list (list need)
}.

Definition listing_of (b : basis) : listing := Listing (basis_values b) (basis_states b) (basis_barred b).

(** Under RA, a basis is checked as under SRA, with write/write races counted. *)
Definition checked_model (m : model) : model := match m with SC => SC | _ => SRA end.

Definition checked_property (m : model) (bad : property) : property :=
  match m with
  | RA => {| clauses := clauses bad; data_races := data_races bad; write_races := true; hangs := hangs bad |}
  | _ => bad
  end.

Section Check.
  Variables (m : model) (p : program) (bad : property) (b : basis).
  Variables (w : workings) (nodes : tid -> list node).

  Definition tables_of : tables := {|
    weak := is_weak m;
    state_counts := map (@length _) (basis_states b);
    value_counts := map (@length _) (basis_values b);
    automata := map (fun t => automaton (nodes t)) (all_threads p);
    table_starts := listed_starts p w ++ basis_origins b;
    boxes :=
      if is_weak m then [Cube [] [] []]
      else boxes_of (lookup_tries (code w)) (listing_of b) (constraint p) (constraint_tree b)
  |}.

  Definition check_names (ctx : context) : bool :=
    Nat.eqb (length (edge_needs b)) (length (threads p)) &&& all (needs_exist ctx) (edge_needs b) &&&
    (is_weak m ||| tree_named (listing_of b) (fun _ => true) (constraint_tree b)).

  Definition check_escapes_and_races (T : tables) (ctx : context) (t : tid) : bool :=
    let is_covered := covered ctx (nth t (edge_needs b) []) in
    all (fun d => all (fun box => is_covered (intersection d box)) (boxes T)) (escape_cubes m t (nodes t)) &&&
    (negb (is_weak m) ||| all is_covered (race_cubes bad (code w) t (nodes t))).

  (** The tables simulate the program, and [rest] holds. *)
  Definition check_tables (rest : context -> bool) : bool :=
    check_listing p (listing_of b) w &&&
    let T := tables_of in
    check_global T (basis_renamings b) (basis_cubes b) &&&
    let ctx := prepare T (basis_renamings b) (basis_cubes b) in
    check_names ctx &&& all (check_escapes_and_races T ctx) (all_threads p) &&& rest ctx.

  Definition check_bad_states (ctx : context) : bool :=
    all (tree_named (listing_of b) (needs_exist ctx))
        (if hangs bad then hang_tree b :: clause_trees b else clause_trees b) &&&
    check_clauses (lookup_tries (code w)) (listing_of b) (covered ctx) (clauses bad) (clause_trees b) &&&
    (negb (hangs bad) ||| check_hangs (code w) (listing_of b) nodes (covered ctx) (hang_tree b)).

  Definition check_claim : bool := check_tables check_bad_states.
End Check.

Definition context_of (m : model) (p : program) (bad : property) (b : basis) : context :=
  let w := workings_of (checked_model m) p (checked_property m bad) (listing_of b) in
  prepare (tables_of (checked_model m) p b w (nodes_of (checked_model m) w (listing_of b)))
    (basis_renamings b) (basis_cubes b).

(** [needs] has a list for each of the cubes from [first] up to, but not including, [next]. *)
Definition check_part (m : model) (p : program) (bad : property) (b : basis)
    (first next : N) (needs : list (list need)) : bool :=
  N.eqb (first + N.of_nat (length needs)) next &&& check_slice (context_of m p bad b) first needs.

(** [b] has [count] cubes, and all that it asks beyond the cover of their predecessors holds. *)
Definition check_basis (m : model) (p : program) (bad : property) (b : basis) (count : N) : bool :=
  let w := workings_of (checked_model m) p (checked_property m bad) (listing_of b) in
  N.eqb (N.of_nat (length (basis_cubes b))) count &&&
  check_claim (checked_model m) p (checked_property m bad) b w (nodes_of (checked_model m) w (listing_of b)).

(** [check_basis], and [check_part] of all the cubes. They share the paths from each state. *)
Definition check_whole (m : model) (p : program) (bad : property) (b : basis)
    (count : N) (needs : list (list need)) : bool :=
  let w := workings_of (checked_model m) p (checked_property m bad) (listing_of b) in
  let nodes := nodes_of (checked_model m) w (listing_of b) in
  (N.eqb (N.of_nat (length (basis_cubes b))) count &&&
   check_claim (checked_model m) p (checked_property m bad) b w nodes) &&&
  (N.eqb (N.of_nat (length needs)) count &&&
   check_slice (prepare (tables_of (checked_model m) p b w nodes) (basis_renamings b) (basis_cubes b)) 0 needs).
