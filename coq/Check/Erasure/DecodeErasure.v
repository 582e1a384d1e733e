(** Reads an erasure from bytes. *)

From Sracert.Check Require Import Decode.
From Sracert.Check.Erasure Require Import Values Checker.

Definition a_collapse : reader collapse :=
  bind count (fun kind => match kind with 0 => just ToZero | 1 => via Floor integer | _ => via Ceiling integer end).

Definition an_erasure : reader erasure :=
  via Erasure a_collapse <*> many (both integer integer) <*>
  many (via ThreadNotes number <*> many (via Note number <*> many number)).
