(** Stores and tries behave as maps, and [index] as [nth_error]. *)

From Coq Require Import List NArith Lia.
From Sracert.Check.Data Require Import Maps.
Import ListNotations.

Lemma get_put_pos {A} (default a : A) k : forall s j,
  get_pos default (put_pos default s k a) j = if Pos.eqb j k then a else get_pos default s j.
Proof.
  induction k as [k IH|k IH|]; intros [|zero here one] [j|j|]; simpl; now rewrite ?IH.
Qed.

Lemma in_buckets {A} (hash : A -> positive) l k a : In a (get_pos [] (buckets hash l) k) -> In a l.
Proof.
  unfold buckets. revert k. induction l as [|b l IH] using rev_ind; intros k.
  - easy.
  - rewrite fold_left_app, in_app_iff. cbn [fold_left]. rewrite get_put_pos.
    destruct (Pos.eqb k (hash b)); simpl; intuition eauto.
Qed.

Lemma get_put {A} (m : trie A) k a j : get (put m k a) j = if N.eqb j k then Some a else get m j.
Proof.
  unfold get, put. rewrite get_put_pos. destruct (N.eqb_spec j k) as [->|Hne].
  - now rewrite Pos.eqb_refl.
  - destruct (Pos.eqb_spec (N.succ_pos j) (N.succ_pos k)) as [He|]; [|reflexivity].
    apply (f_equal Pos.pred_N) in He. now rewrite !N.pos_pred_succ in He.
Qed.

Lemma get_blank {A} k : @get A Blank k = None.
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
