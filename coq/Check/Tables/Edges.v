(** The automata: each listed state's edges and escapes, and the cubes of escapes and races. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude Maps Hashing Sets Unary.
From Sracert.Check.Cubes Require Import Syntax.
From Sracert.Check.Threads Require Import Step Live Settle.
From Sracert.Check.Tables Require Import Paths.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** The tables that a certificate lists. *)
Record listing := Listing {
  listed_values : list (list (option value));
  listed_states : list (list snapshot);
  barred : list access  (* a path with one of these is an escape *)
}.

(** A thread or location that does not exist has one entry, and never leaves it. *)
Definition value_table (L : listing) (x : loc) : list (option value) := nth x (listed_values L) [None].
Definition state_table (L : listing) (t : tid) : list snapshot := nth t (listed_states L) [Snap 0%N []].

Definition hash_value (v : option value) : positive := mix_option mix_Z v xH.
Definition hash_snapshot (k : snapshot) : positive :=
  mix_N (snap_pc k) (fold_right (fun '(r, v) h => mix_Z v (mix_N r h)) xH (snap_regs k)).

Definition hash_action : action -> positive :=
  fold_right (fun '(Access x read written) h => mix_nat x (mix_option mix_N read (mix_option mix_N written h))) xH.

(** Whether a label has one of [accesses]. Apply it to those once. *)
Definition has_one_of (accesses : list access) : action -> bool :=
  match accesses with
  | [] => fun _ => false
  | _ => let table := buckets (fun a => hash_action [a]) accesses in
         any (fun a => any (access_eqb a) (get_pos [] table (hash_action [a])))
  end.

Definition value_finder : list (option value) -> option value -> option N := position hash_value (option_eqb Z.eqb).

(** What is worked out once for a program and its listing, each part when it is first needed. *)
Record workings := Workings {
  code : compiled;
  numbered_values : loc -> list (N * option value);
  value_position : loc -> option value -> option N;
  value_finders : list (option value -> option N);  (* to go through all locations, with no search for each *)
  state_position : tid -> snapshot -> option N;
  settled : tid -> snapshot -> snapshot;
  is_barred : action -> bool
}.

Definition workings_of (m : model) (p : program) (bad : property) (L : listing) : workings :=
  let c := compile p in
  let (locations, threads) := (length (listed_values L), length (listed_states L)) in
  Workings c
    (memo locations (fun x => number 0 (value_table L x)))
    (memo locations (fun x => value_finder (value_table L x)))
    (map value_finder (listed_values L))
    (memo threads (fun t => position hash_snapshot snapshot_eqb (state_table L t)))
    (memo threads (settle m p bad c))
    (has_one_of (barred L)).

(** * Edges and escapes *)

Inductive move :=
| Edge (tr : trail) (label : action) (target : N)
| Escape (tr : trail).

Definition access_of (w : workings) (tr : trail) (entry : loc * (Z * bool)) : option access :=
  let '(x, (v, written)) := entry in
  let read := assoc x (first_reads tr) in
  if written then option_map (fun i => Access x read (Some i)) (value_position w x (Some v))
  else Some (Access x read None).

Definition move_of (w : workings) (t : tid) (path : trail * option snapshot) : move :=
  match path with
  | (tr, Some k) =>
      match all_some (access_of w tr) (touched tr), state_position w t (settled w t k) with
      | Some label, Some target => if is_barred w label then Escape tr else Edge tr label target
      | _, _ => Escape tr
      end
  | (tr, None) => Escape tr
  end.

Definition moves_from (m : model) (w : workings) (t : tid) (k : snapshot) : list move :=
  map (move_of w t) (paths m (code w) (numbered_values w) t stride_limit k untouched []).

Record node := Outgoing { node_position : N; node_state : snapshot; node_moves : list move }.

Definition nodes_of (m : model) (w : workings) (L : listing) : tid -> list node :=
  memo (length (listed_states L)) (fun t =>
    map (fun '(i, k) => Outgoing i k (moves_from m w t k)) (number 0 (state_table L t))).

Definition automaton (nodes : list node) : list group :=
  map (fun '(label, edges) => Group label edges)
    (gather hash_action (list_eqb access_eqb)
       (flat_map (fun n =>
          flat_map (fun mv => match mv with Edge _ label target => [(label, (node_position n, target))] | _ => [] end)
            (node_moves n)) nodes)).

(** * Escapes and races, as cubes *)

(** The entries of [high], moved up by [low], and those of [l]. *)
Fixpoint mask_below (high low : N) (l : list N) : mask :=
  match l with
  | [] => N.shiftl high low
  | i :: l =>
      if N.leb i low then mask_below (N.lor (N.shiftl high (low - i)) 1) i l else N.setbit (mask_below high low l) i
  end.

(** As [mask_of], but in linear time if [l] falls, as the values of [gather] do. *)
Definition sources_mask (l : list N) : mask := mask_below 0 (hd 0%N l) l.

(** What an escape asks of memory: its reads, and whether they may be of any message in view. *)
Definition demand := (bool * list (loc * N))%type.

Definition demand_of (m : model) (tr : trail) : demand :=
  (is_weak m &&& match touched tr with [(_, (_, false))] => true | _ => false end, first_reads tr).

Definition demand_eqb (a b : demand) : bool :=
  eqb (fst a) (fst b) &&& list_eqb (fun '(x, i) '(y, j) => Nat.eqb x y &&& N.eqb i j) (snd a) (snd b).

Definition hash_demand (d : demand) : positive := fold_right (fun '(x, i) h => mix_nat x (mix_N i h)) xH (snd d).

Definition escape_cube (t : tid) (d : demand) (sources : list N) : cube :=
  let at_sources := [(t, sources_mask sources)] in
  if fst d then Cube at_sources [] (map (fun '(x, i) => (t, [Read x (mask_of [i]) false Anyone])) (snd d))
  else Cube at_sources (map (fun '(x, i) => (x, mask_of [i])) (snd d)) [].

Definition escape_cubes (m : model) (t : tid) (nodes : list node) : list cube :=
  map (fun '(d, sources) => escape_cube t d sources)
    (gather hash_demand demand_eqb
       (flat_map (fun n =>
          flat_map (fun mv => match mv with Escape tr => [(demand_of m tr, node_position n)] | _ => [] end)
            (node_moves n)) nodes)).

Definition race_cubes (bad : property) (c : compiled) (t : tid) (nodes : list node) : list cube :=
  map (fun '(x, sources) => Cube [(t, sources_mask sources)] [] [(t, [Read x 0%N true Anyone])])
    (gather to_binary Nat.eqb
       (flat_map (fun n => map (fun x => (x, node_position n)) (race_site bad c t (node_state n))) nodes)).

(** * Starts *)

Definition start_entries (p : program) (w : workings) (st : start) : option (list N * list N) :=
  let (thread_count, location_count) := (length (threads p), locations p) in
  if Nat.eqb (length (start_registers st)) thread_count &&& Nat.eqb (length (start_memory st)) location_count then
    match all_some (fun t => state_position w t (settled w t (start_snapshot st t))) (List.seq 0 thread_count),
          all_some (fun '(where_is, v) => where_is v) (combine (value_finders w) (start_memory st)) with
    | Some states, Some values => Some (states, values)
    | _, _ => None
    end
  else None.

Definition listed_starts (p : program) (w : workings) : list (list N * list N) :=
  flat_map (fun st => match start_entries p w st with Some s => [s] | None => [] end) (starts p).

(** * The listing *)

Definition all_threads (p : program) : list tid := List.seq 0 (length (threads p)).

(** Each thread and location has a table, with no entry twice, and each start is listed. *)
Definition check_listing (p : program) (L : listing) (w : workings) : bool :=
  Nat.eqb (length (listed_states L)) (length (threads p)) &&& Nat.eqb (length (listed_values L)) (locations p) &&&
  all (fun st => match start_entries p w st with Some _ => true | None => false end) (starts p) &&&
  all (fun table => proper_table (value_finder table) table) (listed_values L) &&&
  all (fun '(t, table) => proper_table (state_position w t) table) (numbered (listed_states L)).
