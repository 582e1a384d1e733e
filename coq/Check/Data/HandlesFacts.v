(** A handle is no more than its number. *)

From Coq Require Import BinPos Arith.
From Sracert.Check.Data Require Import Unary UnaryFacts Handles.

Lemma same_eqb a b : same a b = (unary a =? unary b).
Proof. unfold same. now rewrite !binary_right, to_binary_eqb. Qed.

Lemma same_spec a b : Bool.reflect (unary a = unary b) (same a b).
Proof. rewrite same_eqb. apply Nat.eqb_spec. Qed.

Lemma same_true a b : same a b = true -> unary a = unary b.
Proof. now destruct (same_spec a b). Qed.

Lemma handle_of_unary a : handle_of (unary a) = a.
Proof. destruct a as [n k Hk]. unfold handle_of. cbn. now subst k. Qed.
