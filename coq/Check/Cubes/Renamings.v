(** Renamings: the check that one maps the tables to themselves, and the states
    whose image lies in a cube. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets.
From Sracert.Check.Cubes Require Import Syntax Cover.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * One half of a renaming: that of threads, or that of locations *)

Record shuffle := Shuffle { images : list nat; origins : list nat; entry_images : list (array N) }.

(** Past the end of the tables, a shuffle is the identity. *)
Definition forth (p : shuffle) (i : nat) : nat := nth i (images p) i.
Definition back (p : shuffle) (i : nat) : nat := nth i (origins p) i.
Definition entry_map (p : shuffle) (i : nat) : array N := nth i (entry_images p) (Cell 0%N).

Fixpoint position (i : nat) (l : list nat) : nat :=
  match l with [] => 0 | j :: l => if i =? j then 0 else S (position i l) end.

Definition shuffle_of (half : list (nat * list N)) : shuffle :=
  let images := map fst half in
  Shuffle images (map (fun i => position i images) (List.seq 0 (length half)))
          (map (fun '(_, entries) => array_of 0%N entries) half).

(** [entries] holds each index below [size] once. *)
Definition permutes (size : nat) (entries : list N) : bool :=
  let (bound, table) := (N.of_nat size, layout size) in
  (length entries =? size) &&& all (fun i => N.ltb i bound) entries &&&
  is_everything (unions (map (single table) entries)).

Definition bijective (counts : list nat) (half : list (nat * list N)) : bool :=
  let p := shuffle_of half in
  all (fun i => (back p (forth p i) =? i) &&& (forth p (back p i) =? i)) (List.seq 0 (length half)) &&&
  (length half =? length counts) &&&
  all (fun '(i, (j, entries)) =>
         (j <? length counts) &&& (size_of counts i =? size_of counts j) &&& permutes (size_of counts i) entries)
      (numbered half).

Record symmetry := Symmetry { on_threads : shuffle; on_locations : shuffle }.

Definition symmetry_of (r : renaming) : symmetry :=
  Symmetry (shuffle_of (thread_images r)) (shuffle_of (location_images r)).

(** * Images of edges and starts *)

Definition image_access (p : shuffle) (a : access) : access :=
  let (x, r, w) := a in
  Access (forth p x) (option_map (item (entry_map p x)) r) (option_map (item (entry_map p x)) w).

(** A label is a map from locations, so the order of its accesses does not count. *)
Definition same_action (a b : action) : bool :=
  all (fun c => any (access_eqb c) b) a &&& all (fun c => any (access_eqb c) a) b &&& (length a =? length b).

Definition edge_index := store (list (N * N * action)).

Definition edge_hash (s s' : N) : positive := N.succ_pos (N.shiftl s 6 + s').

Definition index_edges (groups : list group) : edge_index :=
  buckets (fun '(s, s', _) => edge_hash s s')
          (flat_map (fun g => map (fun e => (e, group_action g)) (group_edges g)) groups).

Definition has_edge (index : edge_index) (s s' : N) (a : action) : bool :=
  any (fun '(from, to, b) => N.eqb s from &&& N.eqb s' to &&& same_action a b) (get_pos [] index (edge_hash s s')).

Definition keeps_edges (T : tables) (indices : list edge_index) (y : symmetry) : bool :=
  all (fun '(t, groups) =>
         let index := nth (forth (on_threads y) t) indices Blank in
         let state := item (entry_map (on_threads y) t) in
         all (fun g =>
                let a := map (image_access (on_locations y)) (group_action g) in
                all (fun '(s, s') => has_edge index (state s) (state s') a) (group_edges g)) groups)
      (numbered (automata T)).

Definition image_entries (p : shuffle) (entries : list N) : list N :=
  map (fun i => item (entry_map p i) (nth i entries 0%N)) (origins p).

Definition start_hash (start : list N * list N) : positive :=
  N.succ_pos (fold_left (fun h i => (5 * h + i) mod 65521)%N (fst start ++ snd start) 0%N).

Definition keeps_starts (T : tables) (index : store (list (list N * list N))) (y : symmetry) : bool :=
  all (fun '(states, values) =>
         let states := image_entries (on_threads y) states in
         let values := image_entries (on_locations y) values in
         any (fun '(states', values') => list_eqb N.eqb states states' &&& list_eqb N.eqb values values')
             (get_pos [] index (start_hash (states, values))))
      (table_starts T).

Definition one_whole_box (T : tables) : bool :=
  weak T |||
  match map (pattern_of T) (boxes T) with
  | [Pattern ds []] => all (fun '(_, b) => is_everything b) ds
  | _ => false
  end.

Definition check_renaming (T : tables) (edges : list edge_index) starts (r : renaming) : bool :=
  bijective (state_counts T) (thread_images r) &&& bijective (value_counts T) (location_images r) &&&
  keeps_edges T edges (symmetry_of r) &&& keeps_starts T starts (symmetry_of r).

Definition check_renamings (T : tables) (rs : list renaming) : bool :=
  match rs with
  | [] => true
  | _ => one_whole_box T &&&
         all (check_renaming T (map index_edges (automata T)) (buckets start_hash (table_starts T))) rs
  end.

(** * The states whose image lies in a cube *)

Definition preimage_set (p : shuffle) (i : nat) (b : set) : set :=
  match b with Fork _ _ => select (has b) (entry_map p i) | _ => b end.

Definition preimage_demand (y : symmetry) (demand : positive * set) : positive * set :=
  match demand with
  | (xO k, b) => let t := back (on_threads y) (decode k) in (xO (code t), preimage_set (on_threads y) t b)
  | (xI k, b) => let x := back (on_locations y) (decode k) in (xI (code x), preimage_set (on_locations y) x b)
  | (xH, _) => demand
  end.

Definition preimage_probe (y : symmetry) (o : probe) : probe :=
  let x := back (on_locations y) (decode (probed o)) in
  match o with
  | AtLast _ => AtLast (code x)
  | Among _ values stale who =>
      Among (code x) (preimage_set (on_locations y) x values) stale
            (match who with Thread t => Thread (back (on_threads y) t) | _ => who end)
  end.

Definition preimage (y : symmetry) (g : pattern) : pattern :=
  Pattern (map (preimage_demand y) (pattern_sets g))
          (map (fun '(t, l) => (back (on_threads y) t, map (preimage_probe y) l)) (pattern_lists g)).
