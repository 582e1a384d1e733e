(** Potentials: the lists of reads that a thread could do now, with nobody writing.

    Everything is generic in the type [O] of options. An option has a [site],
    and [accepts o last v w] says that it accepts a message there with content
    [v] and writer [w], where [last] tells whether the message is the last one.
    So the same lemmas serve the lossy machine and the cubes of a basis. *)

From Coq Require Import List Arith Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Theory Require Import Views.
Import ListNotations.

Definition within (a b : view) : Prop := forall x, a x <= b x.

Section Readable.
  Context {V O : Type} (site : O -> loc) (accepts : O -> bool -> V -> option tid -> Prop).

  (** Option [o] accepts [msg], which is message [i] of its location. *)
  Definition offers (m : memory V) (o : O) (i : nat) (msg : message V) : Prop :=
    message_at m (site o) i msg /\
    accepts o (i =? last_index m (site o)) (content msg) (writer msg).

  (** A thread with view [w] could do the reads [l], in order. *)
  Fixpoint readable (m : memory V) (w : view) (l : list O) : Prop :=
    match l with
    | [] => True
    | o :: l => exists i msg,
        w (site o) <= i /\ offers m o i msg /\ readable m (join w (carried msg)) l
    end.

  (** [l] without its options on [x]. *)
  Definition without (x : loc) (l : list O) : list O := filter (fun o => negb (site o =? x)) l.
End Readable.
