(** What the functions of [Unary] compute. *)

From Coq Require Import List NArith Pnat Arith Bool Lia.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps MapsFacts Memo Unary.

Lemma binary_after_value n : forall strides, Pos.to_nat (binary_after strides n) = S n + 64 * Pos.to_nat strides.
Proof.
  assert (Hshort : forall n k, Pos.to_nat (Pos.of_succ_nat n + k~0~0~0~0~0~0) = S n + 64 * Pos.to_nat k) by lia.
  induction n as [n IH] using lt_wf_ind. intros strides. do 64 (destruct n as [|n]; [exact (Hshort _ strides)|]).
  cbn [binary_after]. rewrite IH; lia.
Qed.

Lemma to_binary_value n : Pos.to_nat (to_binary n) = S n.
Proof. do 64 (destruct n as [|n]; [reflexivity|]). cbn [to_binary]. rewrite binary_after_value. lia. Qed.

Lemma unary_binary i : to_unary (to_binary i) = i.
Proof. unfold to_unary. now rewrite to_binary_value. Qed.

Lemma binary_unary p : to_binary (to_unary p) = p.
Proof. apply Pos2Nat.inj. rewrite to_binary_value. unfold to_unary. lia. Qed.

Lemma to_binary_eqb i j : Pos.eqb (to_binary i) (to_binary j) = (i =? j).
Proof.
  apply eq_true_iff_eq. rewrite Pos.eqb_eq, Nat.eqb_eq, <- Pos2Nat.inj_iff, !to_binary_value. lia.
Qed.

Lemma listed_in_spec l i : listed_in l i = true <-> In i l.
Proof.
  transitivity (any (Nat.eqb i) l = true).
  - unfold listed_in. rewrite cached_same, unary_binary. destruct (Pos.leb _ _); [reflexivity|].
    change (force _) with (binary_table l). apply eq_iff_eq_true. induction l as [|j l IH]; [reflexivity|].
    cbn [binary_table fold_right any]. now rewrite get_put_pos, to_binary_eqb, <- IH.
  - rewrite any_spec. split; [now intros (j & Hj & ->%Nat.eqb_eq)|eauto using Nat.eqb_refl].
Qed.
