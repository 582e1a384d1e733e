(** Renamings: the check that one maps the tables to themselves, and the states
    whose image lies in a cube. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Memo Hashing Sets.
From Sracert.Check.Cubes Require Import Syntax Cover.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * One half of a renaming: that of threads, or that of locations *)

Record shuffle := Shuffle { forth : nat -> nat; back : nat -> nat; entry_map : nat -> array N }.

(** A listed half, by binary numbers. To go through all locations by unary ones would take quadratic time. *)
Record lookup := Looked_up { image_of : N -> N * array N; source_of : N -> N }.

Definition keeps_still (entry : N * (N * list N)) : bool :=
  match entry with (i, (j, [N0])) => N.eqb i j | _ => false end.

(** It is the identity past the end of the tables. It stores nothing for a location that has one value and stays. *)
Definition lookup_of (half : list (N * list N)) : lookup :=
  let size := N.of_nat (length half) in
  let moved := filter (fun entry => negb (keeps_still entry)) (number 0 half) in
  let images := fold_left (fun images '(i, (j, entries)) => put images i (j, array_of 0%N entries)) moved Blank in
  let sources := fold_left (fun sources '(i, (j, _)) => put sources j i) moved Blank in
  Looked_up (fun i => if N.ltb i size then get_or (i, Cell 0%N) images i else (i, Cell 0%N))
            (fun j => if N.ltb j size then get_or j sources j else j).

(** [f], with its values remembered. *)
Definition by_code {A} (f : nat -> A) : nat -> A :=
  let known := cached (fun k => f (decode k)) in fun i => known (code i).

Definition shuffle_of (half : list (N * list N)) : shuffle :=
  let h := lookup_of half in
  Shuffle (by_code (fun i => N.to_nat (fst (image_of h (N.of_nat i)))))
          (by_code (fun j => N.to_nat (source_of h (N.of_nat j)))) (by_code (fun i => snd (image_of h (N.of_nat i)))).

(** [entries] holds each index below [size] once. *)
Definition permutes (size : nat) (entries : list N) : bool :=
  let (bound, table) := (N.of_nat size, layout size) in
  (length entries =? size) &&& all (fun i => N.ltb i bound) entries &&&
  is_everything (unions (map (single table) entries)).

Definition bijective (counts : list nat) (half : list (N * list N)) : bool :=
  let (h, sizes) := (lookup_of half, index counts) in
  all (fun '(i, _) => N.eqb (source_of h (fst (image_of h i))) i &&& N.eqb (fst (image_of h (source_of h i))) i)
      (number 0 half) &&&
  (length half =? length counts) &&&
  all (fun '(size, (j, entries)) => option_eqb Nat.eqb (get sizes j) (Some size) &&& permutes size entries)
      (combine counts half).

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

(** Each edge, with its label. A state may have one loop for each value, so the label goes into the hash. *)
Definition edge_index (Label : Type) := store (list (N * N * Label)).

Definition action_hash : action -> N :=
  let entry o := match o with Some v => v | None => 0%N end in
  fold_right (fun '(Access _ r w) h => N.double (entry r + entry w) + h)%N 0%N.

Definition edge_hash (label_hash s s' : N) : positive := mix_N s (N.succ_pos (label_hash + s')).

Definition index_edges (groups : list group) : edge_index action :=
  buckets (fun '(s, s', a) => edge_hash (action_hash a) s s')
          (flat_map (fun g => map (fun e => (e, group_action g)) (group_edges g)) groups).

Definition has_edge (index : edge_index action) (h s s' : N) (a : action) : bool :=
  any (fun '(from, to, b) => N.eqb s from &&& N.eqb s' to &&& same_action a b) (get_pos [] index (edge_hash h s s')).

Definition keeps_edges (T : tables) (indices : list (edge_index action)) (y : symmetry) : bool :=
  all (fun '(t, groups) =>
         let index := nth (forth (on_threads y) t) indices Blank in
         let state := item (entry_map (on_threads y) t) in
         all (fun g =>
                let a := map (image_access (on_locations y)) (group_action g) in
                let h := action_hash a in
                all (fun '(s, s') => has_edge index h (state s) (state s') a) (group_edges g)) groups)
      (numbered (automata T)).

(** Apply it to [half] once. *)
Definition image_entries (half : list (N * list N)) : list N -> list N :=
  let h := lookup_of half in
  let sources := map (fun '(j, _) => let i := source_of h j in (i, snd (image_of h i))) (number 0 half) in
  fun entries => let entries := index entries in map (fun '(i, images) => item images (get_or 0%N entries i)) sources.

Definition start_hash (start : list N * list N) : positive :=
  N.succ_pos (fold_left (fun h i => N.land (5 * h + i) 65535) (fst start ++ snd start) 0%N).

Definition keeps_starts (starts : list (list N * list N)) (index : store (list (list N * list N))) (r : renaming) :=
  let on_states := image_entries (thread_images r) in
  let on_values := image_entries (location_images r) in
  all (fun '(states, values) =>
         let states := on_states states in
         let values := on_values values in
         any (fun '(states', values') => list_eqb N.eqb states states' &&& list_eqb N.eqb values values')
             (get_pos [] index (start_hash (states, values))))
      starts.

Definition one_whole_box (T : tables) : bool :=
  weak T |||
  match map (pattern_of T) (boxes T) with
  | [Pattern ds []] => all (fun '(_, b) => is_everything b) ds
  | _ => false
  end.

Definition check_renaming (T : tables) (edges : list (edge_index action)) starts (r : renaming) : bool :=
  bijective (state_counts T) (thread_images r) &&& bijective (value_counts T) (location_images r) &&&
  keeps_edges T edges (symmetry_of r) &&& keeps_starts (table_starts T) starts r.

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
