(** The checkers for bases under CCv and PSI.

    Under CCv the program must have no update, and the basis is checked as under
    SRA. Under PSI the tables are those of SRA, but each edge that stores becomes one
    exchange for each entry of the location's table, unwritten among them. *)

From Coq Require Import List BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable Database.
From Sracert.Check.Data Require Import Prelude Hashing.
From Sracert.Check.Cubes Require Import Syntax Checker.
From Sracert.Check.Tables Require Import Edges.
From Sracert.Check Require Import Basis.
Import ListNotations.
Local Open Scope lazy_bool_scope.

Definition is_update (i : instr) : bool := match i with Update _ _ _ _ => true | _ => false end.
Definition has_no_update (p : program) : bool := all (all (fun line => negb (is_update (snd line)))) (threads p).

Definition exchanges (L : listing) (a : action) : list action :=
  match a with
  | [Access x None (Some j)] => map (fun '(i, _) => [Access x (Some i) (Some j)]) (number 0 (value_table L x))
  | _ => [a]
  end.

Definition exchange_groups (L : listing) (groups : list group) : list group :=
  map (fun '(label, edges) => Group label edges)
    (gather hash_action (list_eqb access_eqb)
       (flat_map (fun g => list_prod (exchanges L (group_action g)) (group_edges g)) groups)).

Definition exchange_tables (L : listing) (T : tables) : tables :=
  Tables (weak T) (state_counts T) (value_counts T) (map (exchange_groups L) (automata T)) (table_starts T) (boxes T).

Section Check.
  Variables (lv : level) (p : program) (bad : property) (b : basis).
  Local Notation L := (listing_of b).

  Definition database_context : context :=
    match lv with
    | CCv => context_of SRA p bad b
    | PSI =>
        let w := workings_of SRA p bad L in
        prepare (exchange_tables L (tables_of SRA p b w (nodes_of SRA w L))) (basis_renamings b) (basis_cubes b)
    end.

  Definition check_database_part (first next : N) (needs : list (list need)) : bool :=
    N.eqb (first + N.of_nat (length needs)) next &&& check_slice database_context first needs.

  Definition check_psi_claim (w : workings) (nodes : tid -> list node) : bool :=
    check_listing p L w &&&
    let T := exchange_tables L (tables_of SRA p b w nodes) in
    check_global T (basis_renamings b) (basis_cubes b) &&&
    let ctx := prepare T (basis_renamings b) (basis_cubes b) in
    check_names SRA p b ctx &&& all (check_escapes_and_races SRA bad b w nodes T ctx) (all_threads p) &&&
    check_bad_states bad b w nodes ctx.

  Definition check_database_basis (count : N) : bool :=
    match lv with
    | CCv => has_no_update p &&& check_basis SRA p bad b count
    | PSI =>
        let w := workings_of SRA p bad L in
        N.eqb (N.of_nat (length (basis_cubes b))) count &&& check_psi_claim w (nodes_of SRA w L)
    end.
End Check.
