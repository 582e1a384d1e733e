(** Sequential consistency, hangs, and what a certificate's theorem says:
    [reachable model program bad], or its negation. *)

From Coq Require Import List ZArith Relations.
From Sracert.Spec Require Import Graph System Program.
Import ListNotations.

Inductive model := SRA | RA | SC.

(** * A thread running on the latest values *)

Definition enabled (mem : values) (l : option label) : Prop :=
  match l with Some (R x v) | Some (RMW x v _) => mem x = Some v | _ => True end.

Definition after (mem : values) (l : option label) : values :=
  match l with
  | Some (W x v) | Some (RMW x _ v) => fun y => if Nat.eqb y x then Some v else mem y
  | _ => mem
  end.

Definition inside (m : model) p t s : Prop := m = SC /\ mark_at p t s = Some Inner.

(** One step, and under SC as many more as it takes to leave an atomic stretch.
    A path that blocks on the way is no stride. *)
Inductive stride (m : model) (p : program) (t : tid) :
  state -> values -> list (option label) -> state -> values -> Prop :=
| stride_last s mem l s' :
    step p t s l s' -> enabled mem l -> ~ inside m p t s' ->
    stride m p t s mem [l] s' (after mem l)
| stride_more s mem l s' ls s'' mem'' :
    step p t s l s' -> enabled mem l -> inside m p t s' ->
    stride m p t s' (after mem l) ls s'' mem'' ->
    stride m p t s mem (l :: ls) s'' mem''.

(** * Sequential consistency *)

(** Interleaving of strides. A state outside the constraint is reached, but takes no step. *)
Inductive interleaved (p : program) : (tid -> state) -> values -> Prop :=
| interleaved_start st :
    In st (starts p) -> interleaved p (start_state st) (start_values st)
| interleaved_stride q mem t ls s' mem' :
    interleaved p q mem -> holds p q mem (constraint p) ->
    stride SC p t (q t) mem ls s' mem' ->
    interleaved p (fun u => if Nat.eqb u t then s' else q u) mem'.

(** * Hangs *)

(** Neither a store, nor an update that changes the value. *)
Definition quiet (l : option label) : Prop :=
  match l with Some (W _ _) => False | Some (RMW _ old new) => old = new | _ => True end.

(** Running alone on [mem], thread [t] gets from one state to another quietly. *)
Definition spins m p t (mem : values) : relation state :=
  clos_refl_trans state (fun s s' => exists ls mem', stride m p t s mem ls s' mem' /\ Forall quiet ls).

(** It can never stop, pass a progress point, or do anything that is not quiet. *)
Definition stuck m p t (mem : values) (s : state) : Prop :=
  forall s', spins m p t mem s s' ->
    (forall why, instr_at p t s' <> Some (Stop why)) /\
    (forall ls s'' mem', stride m p t s' mem ls s'' mem' ->
       Forall quiet ls /\ mark_at p t s' <> Some Progress).

Definition idles m p t (mem : values) (s : state) : Prop :=
  exists s', spins m p t mem s s' /\ mark_at p t s' = Some Idle.

(** Every thread has ended or is stuck, and one is stuck without being idle. *)
Definition hang m p (q : tid -> state) (mem : values) : Prop :=
  (forall t, t < length (threads p) ->
     instr_at p t (q t) = Some (Stop Ended) \/ stuck m p t mem (q t)) /\
  (exists t, t < length (threads p) /\ stuck m p t mem (q t) /\ ~ idles m p t mem (q t)).

(** * Bad states *)

(** A state is bad if one of the [clauses] holds, or if it shows a fault that a flag asks for. *)
Record property := {
  clauses : list (expr observable);
  data_races : bool;
  write_races : bool;
  hangs : bool
}.

Definition violates m p (bad : property) q mem : Prop :=
  (exists e, In e (clauses bad) /\ holds p q mem e) \/ (hangs bad = true /\ hang m p q mem).

Definition races p (bad : property) g q : Prop :=
  (data_races bad = true /\ data_race (system_of p) (plain p) g q) \/
  (write_races bad = true /\ write_race (system_of p) g q).

Definition reachable_by (consistent : graph -> Prop) m p (bad : property) : Prop :=
  exists g q mem, execution (system_of p) g q /\ consistent g /\ latest g mem /\
    (violates m p bad q mem \/ races p bad g q).

Definition reachable (m : model) (p : program) (bad : property) : Prop :=
  match m with
  | SRA => reachable_by sra_consistent SRA p bad
  | RA => reachable_by ra_consistent RA p bad
  | SC => exists q mem, interleaved p q mem /\ violates SC p bad q mem
  end.
