(** The automata of an ordered program, and the cubes of its escapes and races.

    The nodes and their moves are those of the core program. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph Program Reachable C11.
From Sracert.Check.Data Require Import Prelude Hashing Unary Handles.
From Sracert.Check.Cubes Require Import Syntax.
From Sracert.Check.Threads Require Import Step Live.
From Sracert.Check.Tables Require Import Edges.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax.
From Sracert.Check.C11.Tables Require Import Labels.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Orderings *)

(** Settling passes over assignments and branches, so none of them may be a fence. *)
Definition fences_choose (p : ordered_program) (t : tid) : bool :=
  all (fun '(line, o) => match o, snd line with Fenced _, Choose _ => true | Fenced _, _ => false | _, _ => true end)
      (combine (nth t (threads (core p)) []) (nth t (orderings p) [])).

Definition only_seq_cst (p : ordered_program) : bool :=
  let fits o := is_seq_cst o ||| negb (is_atomic o) in
  all (all (fun o => fits (reading_order o) &&& fits (writing_order o))) (orderings p).

(** * Edges *)

Definition view_automaton (p : ordered_program) (t : tid) (nodes : list node) : list view_group :=
  gather hash_operation operation_eqb
    (flat_map (fun n =>
       let o := ordering_of p t (node_state n) in
       flat_map (fun mv => match mv with Edge _ a target => [(with_order o a, (node_position n, target))] | _ => [] end)
         (node_moves n)) nodes).

(** * Goals: thread [t] is in one of some states, and memory is as a key says *)

Definition goals {K} (hash : K -> positive) (eqb : K -> K -> bool) (keys : node -> list K) (memory_of : K -> view_cube)
    (t : tid) (nodes : list node) : list view_cube :=
  map (fun '(key, sources) =>
         let c := memory_of key in ViewCube [(t, sources_mask sources)] (view_latest c) (view_lists c))
    (gather hash eqb (flat_map (fun n => map (fun key => (key, node_position n)) (keys n)) nodes)).

Definition can_read (t : tid) (x : loc) (latest gap closed : mask) : view_cube :=
  ViewCube [] [] [(Cur t, Then (ViewOption (handle_of x) latest gap closed false false Anyone) Done)].

(** ** Escapes *)

(** A demand, and whether only the latest message can meet it. *)
Definition view_demand := (bool * demand)%type.

Definition view_demand_of (interleaved : bool) (o : ordering) (d : demand) : view_demand :=
  match snd d with
  | [] => (true, (false, []))
  | reads =>
      if interleaved || negb (is_atomic (reading_order o) || is_atomic (writing_order o)) then (true, (false, reads))
      else (false, d)
  end.

Definition view_demand_eqb (a b : view_demand) : bool := eqb (fst a) (fst b) &&& demand_eqb (snd a) (snd b).

(** An update that writes needs a message with room after it. *)
Definition demanded (t : tid) (d : view_demand) : view_cube :=
  match d with
  | (false, (only_reads, [(x, i)])) => let v := mask_of [i] in can_read t x v v (if only_reads then v else 0%N)
  | (_, (_, reads)) => ViewCube [] (map (fun '(x, i) => (x, mask_of [i])) reads) []
  end.

Definition view_escapes (interleaved : bool) (p : ordered_program) (t : tid) : list node -> list view_cube :=
  goals (fun d => hash_demand (snd d)) view_demand_eqb
    (fun n => flat_map (fun mv =>
       match mv with
       | Escape tr => [view_demand_of interleaved (ordering_of p t (node_state n)) (demand_of RA tr)]
       | _ => []
       end) (node_moves n))
    (demanded t) t.

(** ** Races under C11 *)

(** The shadows that some edge ticks, each once. *)
Definition ticked_shadows (T : view_tables) : list shadow :=
  map fst (gather (fun s => to_binary (fst s)) shadow_eqb
    (flat_map (fun '(t, groups) =>
       flat_map (fun g => match shadow_of t (fst g) with Some s => [(s, tt)] | None => [] end) groups)
       (numbered (view_automata T)))).

Definition belongs_to (t : tid) (r : role) : bool :=
  match r with PlainWrite => false | PlainRead u | AtomicWrite u | AtomicRead u => u =? t end.

Definition roles (t : tid) (o : ordering) (i : instr) : list role :=
  let (reading, writing) := (role_of t false (reading_order o), role_of t true (writing_order o)) in
  match i with Load _ _ => [reading] | Store _ _ => [writing] | _ => [writing; reading] end.

(** Those of [shadows] that [t]'s next access conflicts with. A thread is never behind on its own. *)
Definition rivals (p : ordered_program) (c : compiled) (shadows : list shadow) (t : tid) (k : snapshot) : list shadow :=
  match line_at c t k with
  | Some (_, i) =>
      match Step.accessed c k i with
      | Some x =>
          let mine := roles t (ordering_of p t k) i in
          filter (fun '(y, theirs) =>
                    (y =? x) &&& negb (belongs_to t theirs) &&& any (fun r => conflicts r theirs) mine) shadows
      | None => []
      end
  | None => []
  end.

Definition shadow_races (p : ordered_program) (c : compiled) (shadows : list shadow) (t : tid)
    : list node -> list view_cube :=
  goals (fun s => to_binary (fst s)) shadow_eqb (fun n => rivals p c shadows t (node_state n))
    (fun s => ViewCube [] [] [(Cur t, Behind s)]) t.

(** ** Races under RA: a thread can read a message that is not the latest *)

Definition stale_races (bad : property) (c : compiled) (L : listing) (t : tid)
    : list node -> list view_cube :=
  goals to_binary Nat.eqb (fun n => race_site bad c t (node_state n))
    (fun x => let whole := N.ones (N.of_nat (length (value_table L x))) in can_read t x 0%N whole whole) t.
