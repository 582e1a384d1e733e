(** Renamings of view tables: the check that one maps the tables to themselves,
    orders and all, and the states whose image lies in a cube. *)

From Coq Require Import List NArith Bool.
From Sracert.Check.Data Require Import Prelude Maps Sets Handles.
From Sracert.Check.Cubes Require Import Syntax.
From Sracert.Check.Cubes.Renamings Require Import Renamings Products.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11 Require Import Images.
From Sracert.Check.C11.Cubes Require Import Syntax Patterns.
From Sracert.Check.C11.Tables Require Import Labels.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Images of edges *)

Definition image_operation (p : shuffle) (op : operation N) : operation N :=
  match op with
  | Silent | Fencing _ => op
  | Loading x v o => Loading (forth p x) (item (entry_map p x) v) o
  | Storing x v o => Storing (forth p x) (item (entry_map p x) v) o
  | Updating x old new o => Updating (forth p x) (item (entry_map p x) old) (item (entry_map p x) new) o
  end.

Definition view_index := edge_index (operation N).

Definition index_view_edges (groups : list view_group) : view_index :=
  buckets (fun '(s, s', op) => edge_hash (action_hash (action_of op)) s s')
          (flat_map (fun g => map (fun e => (e, fst g)) (snd g)) groups).

Definition has_view_edge (index : view_index) (h : N) (op : operation N) (s s' : N) : bool :=
  any (fun '(from, to, label) => N.eqb s from &&& N.eqb s' to &&& operation_eqb op label)
      (get_pos [] index (edge_hash h s s')).

Definition keeps_view_edges (T : view_tables) (indices : list view_index) (y : symmetry) : bool :=
  all (fun '(t, groups) =>
         let present := has_view_edge (nth (forth (on_threads y) t) indices Blank) in
         let state := item (entry_map (on_threads y) t) in
         all (fun '(op, edges) =>
                let op := image_operation (on_locations y) op in
                let h := action_hash (action_of op) in
                all (fun '(s, s') => present h op (state s) (state s')) edges) groups)
      (numbered (view_automata T)).

Definition check_view_renamings (T : view_tables) (rs : renamings) : bool :=
  products_in_order rs &&&
  match listed rs with
  | [] => true
  | _ =>
      let indices := map index_view_edges (view_automata T) in
      let starts_kept := keeps_starts (view_starts T) (buckets start_hash (view_starts T)) in
      all (fun r =>
             bijective (state_sizes T) (thread_images r) &&& bijective (value_sizes T) (location_images r) &&&
             keeps_view_edges T indices (symmetry_of r) &&& starts_kept r) (listed rs)
  end.

(** * The states whose image lies in a cube *)

Section Preimage.
  Variable y : symmetry.
  Notation thread := (back (on_threads y)).
  Notation place := (back (on_locations y)).

  Definition preimage_option (o : view_option set) : view_option set :=
    let x := place (spot o) in
    let values := preimage_set (on_locations y) x in
    ViewOption (handle_of x) (values (as_latest o)) (values (as_gap o)) (values (as_closed o)) (acquiring o) (past o)
      (match written_by o with Thread t => Thread (thread t) | who => who end).

  Fixpoint preimage_chain (l : chain set) : chain set :=
    match l with
    | Done => Done
    | Behind s => Behind (shadow_image thread place s)
    | Then o later => Then (preimage_option o) (preimage_chain later)
    end.

  Definition view_preimage (g : view_pattern) : view_pattern :=
    ViewPattern (map (preimage_demand y) (wanted_sets g))
                (map (fun '(h, l) => (holder_image thread place h, preimage_chain l)) (wanted_lists g)).
End Preimage.
