(** Reads a witness from bytes. *)

From Sracert.Check Require Import Decode Witness.

Definition a_witness : reader witness :=
  via Witness number <*> many (both number number) <*> many (both number (many a_snapshot)).
