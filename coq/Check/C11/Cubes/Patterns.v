(** Cubes as the checker holds them, and their states.

    As under SRA, a candidate is a pattern, which lists what it demands, and the cube
    to be covered is a region, which finds any component's set quickly. *)

From Coq Require Import List NArith.
From Sracert.Spec Require Import Graph.
From Sracert.Theory.Views Require Views.
From Sracert.Check.Data Require Import Maps Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Cover Regions.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics.
Import ListNotations.

Definition lists := list (holder * chain set).

Record view_pattern := ViewPattern { wanted_sets : demands; wanted_lists : lists }.
Record view_region := ViewRegion { known_sets : store set; known_lists : lists }.

Definition view_region_of (g : view_pattern) : view_region :=
  ViewRegion (narrow Blank (wanted_sets g)) (wanted_lists g).

Fixpoint chain_of (sizes : list nat) (l : chain mask) : chain set :=
  match l with
  | Done => Done
  | Behind s => Behind s
  | Then (ViewOption x latest gap closed acquiring past who) later =>
      let values := set_of (size_of sizes (unary x)) in
      Then (ViewOption x (values latest) (values gap) (values closed) acquiring past who) (chain_of sizes later)
  end.

Definition view_pattern_of (T : view_tables) (c : view_cube) : view_pattern :=
  ViewPattern
    (pattern_sets (pattern_of (Tables true (state_sizes T) (value_sizes T) [] [] [])
                              (Cube (view_at c) (view_latest c) [])))
    (map (fun '(h, l) => (h, chain_of (value_sizes T) l)) (view_lists c)).

(** The latest values alone, as a memory of SRA, so that what is known of sets and demands there serves here too. *)
Definition snapshot (m : memory N) : Views.memory N := Views.fresh (last_value m).

Definition has_lists (m : memory N) (ls : lists) : Prop := forall h l, In (h, l) ls -> has_list has m h l.

Definition in_view_pattern (q : tid -> N) (m : memory N) (g : view_pattern) : Prop :=
  demands_hold q (snapshot m) (wanted_sets g) /\ has_lists m (wanted_lists g).

Definition in_view_region (q : tid -> N) (m : memory N) (d : view_region) : Prop :=
  sets_hold q (snapshot m) (known_sets d) /\ has_lists m (known_lists d).
