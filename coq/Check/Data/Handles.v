(** A unary number with its binary form, so that to compare two takes a few steps. *)

From Coq Require Import BinPos.
From Sracert.Check.Data Require Import Unary.

Record handle := Handle { unary : nat; binary : positive; binary_right : binary = to_binary unary }.

Definition handle_of (n : nat) : handle := Handle n (to_binary n) eq_refl.

Definition same (a b : handle) : bool := Pos.eqb (binary a) (binary b).
Arguments same : simpl never.
