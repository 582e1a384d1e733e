(** Tries behave as maps, and [index] as [nth_error]. *)

From Coq Require Import List NArith Lia.
From Sracert.Check.Tables Require Import Maps.

Lemma get_put_pos {A} (a : A) k : forall m j,
  get_pos (put_pos m k a) j = if Pos.eqb j k then Some a else get_pos m j.
Proof.
  induction k as [k IH|k IH|]; intros [|even here odd] [j|j|]; cbn; rewrite ?IH; reflexivity.
Qed.

Lemma get_put {A} (m : trie A) k a j : get (put m k a) j = if N.eqb j k then Some a else get m j.
Proof.
  unfold get, put. rewrite get_put_pos. destruct (N.eqb_spec j k) as [->|Hne].
  - now rewrite Pos.eqb_refl.
  - destruct (Pos.eqb_spec (N.succ_pos j) (N.succ_pos k)) as [He|]; [|reflexivity].
    apply (f_equal Pos.pred_N) in He. now rewrite !N.pos_pred_succ in He.
Qed.

Lemma get_tip {A} k : get (@Tip A) k = None.
Proof. reflexivity. Qed.

Lemma put_all_snoc {A} (a : A) l : forall m k,
  put_all m k (l ++ a :: nil) = put (put_all m k l) (k + N.of_nat (length l)) a.
Proof.
  induction l as [|b l IH]; intros m k; cbn [put_all app length].
  - now rewrite N.add_0_r.
  - rewrite IH. f_equal. lia.
Qed.

Lemma get_index {A} (l : list A) k : get (index l) k = nth_error l (N.to_nat k).
Proof.
  unfold index. induction l as [|a l IH] using rev_ind.
  - now destruct (N.to_nat k).
  - rewrite put_all_snoc, get_put, IH, N.add_0_l.
    destruct (N.eqb_spec k (N.of_nat (length l))) as [->|Hne].
    + now rewrite Nat2N.id, nth_error_app2, PeanoNat.Nat.sub_diag.
    + destruct (PeanoNat.Nat.lt_ge_cases (N.to_nat k) (length l)) as [Hlt|Hge].
      * now rewrite nth_error_app1.
      * rewrite !(proj2 (nth_error_None _ _)); [reflexivity| |assumption].
        rewrite app_length. cbn. lia.
Qed.

Lemma get_or_index {A} (default : A) l k : get_or default (index l) k = nth (N.to_nat k) l default.
Proof. unfold get_or. rewrite get_index. apply nth_default_eq. Qed.

Lemma in_number_from {A} (l : list A) : forall k j a,
  In (j, a) (number k l) <-> exists i, j = (k + N.of_nat i)%N /\ nth_error l i = Some a.
Proof.
  induction l as [|b l IH]; intros k j a; cbn [number In].
  - split; [easy|]. now intros ([|i] & _ & Hi).
  - rewrite IH. split.
    + intros [[= <- <-]|(i & -> & Hi)]; [exists 0|exists (S i)]; split; auto; lia.
    + intros ([|i] & -> & Hi).
      * left. injection Hi as <-. f_equal. lia.
      * right. exists i. split; [lia|exact Hi].
Qed.

Lemma in_number {A} (l : list A) j a : In (j, a) (number 0 l) <-> nth_error l (N.to_nat j) = Some a.
Proof.
  rewrite in_number_from. split.
  - intros (i & -> & Hi). now rewrite N.add_0_l, Nat2N.id.
  - intros Hj. exists (N.to_nat j). split; [lia|exact Hj].
Qed.
