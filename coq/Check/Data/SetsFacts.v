(** What the operations of [Sets] compute. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Check.Data Require Import PreludeFacts Sets.
Import ListNotations.

(** * Arrays *)

Lemma item_Halves {A} (even odd : array A) i :
  item (Halves even odd) i = item (if N.odd i then odd else even) (N.div2 i).
Proof. destruct i as [|[p|p|]]; [destruct even|destruct odd|destruct even|destruct odd]; reflexivity. Qed.

Lemma deal_cons {A} (l : list A) : forall a, deal (a :: l) = let (even, odd) := deal l in (a :: odd, even).
Proof. induction l as [|b l IH]; intros a; [reflexivity|]. rewrite IH. cbn [deal]. now destruct (deal l). Qed.

Lemma deal_lengths {A} (l : list A) : let (even, odd) := deal l in
  length even + length odd = length l /\ length odd <= length even <= S (length odd).
Proof. induction l as [|a l IH]; [simpl; lia|]. rewrite deal_cons. destruct (deal l). simpl. lia. Qed.

Lemma deal_nth {A} (l : list A) : forall i,
  nth_error (fst (deal l)) i = nth_error l (2 * i) /\ nth_error (snd (deal l)) i = nth_error l (S (2 * i)).
Proof.
  induction l as [|a l IH]; intros i; [now destruct i|]. rewrite deal_cons. destruct (deal l) as [even odd].
  split; [|apply IH]. destruct i as [|i]; [reflexivity|].
  replace (2 * S i) with (S (S (2 * i))) by lia. apply IH.
Qed.

Lemma item_build {A} (default a : A) depth : forall l i,
  length l <= S depth -> nth_error l (N.to_nat i) = Some a -> item (build depth default l) i = a.
Proof.
  assert (Hshort : forall (l : list A) n, length l <= 1 -> nth_error l n = Some a -> hd default l = a).
  { intros [|b [|c l]] [|[|n]]; simpl; congruence || lia. }
  induction depth as [|depth IH]; intros l i Hlength Hnth; [simpl; eauto|].
  pose proof (deal_lengths l) as Hhalves. destruct (deal_nth l (N.to_nat (N.div2 i))) as [Heven Hodd].
  destruct l as [|b [|c l]]; [apply (Hshort [] (N.to_nat i)); auto|apply (Hshort [b] (N.to_nat i)); auto|].
  cbn [build]. destruct (deal (b :: c :: l)) as [even odd]. rewrite item_Halves. cbn [fst snd length] in *.
  pose proof (N.div2_odd i) as Hi.
  destruct (N.odd i); cbn [N.b2n] in Hi; (apply IH; [lia|]); rewrite <- Hnth, ?Heven, ?Hodd; f_equal; lia.
Qed.

Lemma item_array_of {A} (default a : A) l i :
  nth_error l (N.to_nat i) = Some a -> item (array_of default l) i = a.
Proof. apply item_build. lia. Qed.

Lemma item_array_of_map {A B} (default : B) (f : A -> B) l i : (i < N.of_nat (length l))%N ->
  exists a, nth_error l (N.to_nat i) = Some a /\ item (array_of default (map f l)) i = f a.
Proof.
  intros Hi. destruct (nth_error l (N.to_nat i)) as [a|] eqn:Hnth.
  - exists a. auto using item_array_of, map_nth_error.
  - apply nth_error_None in Hnth. lia.
Qed.

(** * Sets *)

Lemma has_Fork even odd i : has (Fork even odd) i = has (if N.odd i then odd else even) (N.div2 i).
Proof. destruct i as [|[p|p|]]; [destruct even|destruct odd|destruct even|destruct odd]; reflexivity. Qed.

Lemma has_fork even odd i : has (fork even odd) i = has (if N.odd i then odd else even) (N.div2 i).
Proof. destruct even, odd; cbn [fork]; rewrite ?has_Fork; now destruct (N.odd i). Qed.

Lemma has_is_everything s i : is_everything s = true -> has s i = true.
Proof. now destruct s. Qed.

Lemma has_subset a : forall b i, subset a b = true -> has a i = true -> has b i = true.
Proof.
  induction a as [| |a0 IH0 a1 IH1]; intros [| |b0 b1] i; try easy.
  intros [H0 H1]%both. rewrite !has_Fork. destruct (N.odd i); auto.
Qed.

Lemma has_disjoint a : forall b i, disjoint a b = true -> has a i = true -> has b i = true -> False.
Proof.
  induction a as [| |a0 IH0 a1 IH1]; intros [| |b0 b1] i; try easy.
  intros [H0 H1]%both. rewrite !has_Fork. destruct (N.odd i); eauto.
Qed.

Lemma has_union a : forall b i, has (union a b) i = has a i || has b i.
Proof.
  induction a as [| |a0 IH0 a1 IH1]; intros [| |b0 b1] i; try reflexivity; cbn [union].
  - now rewrite orb_false_r.
  - now rewrite orb_true_r.
  - rewrite has_fork, !has_Fork. destruct (N.odd i); auto.
Qed.

Lemma has_inter a : forall b i, has (inter a b) i = has a i && has b i.
Proof.
  induction a as [| |a0 IH0 a1 IH1]; intros [| |b0 b1] i; try reflexivity; cbn [inter].
  - now rewrite andb_false_r.
  - now rewrite andb_true_r.
  - rewrite has_fork, !has_Fork. destruct (N.odd i); auto.
Qed.

Lemma has_minus b : forall a i, has (minus a b) i = has a i && negb (has b i).
Proof.
  induction b as [| |b0 IH0 b1 IH1]; intros a i; cbn [minus].
  - now rewrite andb_true_r.
  - now rewrite andb_false_r.
  - destruct a; rewrite ?has_fork, ?has_Fork; destruct (N.odd i); now rewrite ?IH0, ?IH1.
Qed.

Lemma has_unions l s i : In s l -> has s i = true -> has (unions l) i = true.
Proof.
  intros Hs Hi. induction l as [|a l IH]; [easy|]. simpl. rewrite has_union, orb_true_iff.
  destruct Hs as [->|Hs]; auto.
Qed.

Lemma has_single {A} (t : array A) : forall i, has (single t i) i = true.
Proof.
  induction t as [a|even IH0 odd IH1]; intros i; [reflexivity|].
  destruct i as [|[p|p|]]; cbn [single]; rewrite has_Fork; apply IH0 || apply IH1.
Qed.

Lemma has_select {A} (f : A -> bool) t : forall i, has (select f t) i = f (item t i).
Proof.
  induction t as [a|even IH0 odd IH1]; intros i; cbn [select].
  - cbn [item]. now destruct (f a).
  - rewrite has_fork, item_Halves. destruct (N.odd i); auto.
Qed.

Lemma low_bits_S size mask : low_bits (S size) mask = N.odd mask :: low_bits size (N.div2 mask).
Proof. now destruct mask as [|[p|p|]]. Qed.

Lemma nth_low_bits size : forall mask n, n < size ->
  nth_error (low_bits size mask) n = Some (N.testbit mask (N.of_nat n)).
Proof.
  induction size as [|size IH]; intros mask [|n] Hn; try lia; rewrite low_bits_S; cbn [nth_error].
  - now rewrite <- N.bit0_odd.
  - now rewrite IH, Nat2N.inj_succ, N.testbit_succ_r_div2 by lia.
Qed.

Lemma has_set_of size mask i : (i < N.of_nat size)%N -> has (set_of size mask) i = N.testbit mask i.
Proof.
  intros Hi. unfold set_of. rewrite has_select. apply item_array_of.
  now rewrite nth_low_bits, N2Nat.id by lia.
Qed.

(** * Edges *)

Lemma in_by_parity source j edges : forall even odd,
  In (source, j) edges \/ In (source, N.div2 j) (if N.odd j then odd else even) ->
  In (source, N.div2 j) ((if N.odd j then snd else fst) (by_parity edges even odd)).
Proof.
  induction edges as [|[s i] edges IH]; intros even odd Hin; [destruct Hin, (N.odd j); easy|].
  destruct Hin as [[[= -> ->]|Hlater]|Hearlier].
  - destruct j as [|[p|p|]]; apply IH; right; now left.
  - destruct i as [|[p|p|]]; apply IH; now left.
  - destruct i as [|[p|p|]]; apply IH; right; destruct (N.odd j); auto using in_cons.
Qed.

Lemma has_sources t : forall edges targets source i j,
  In (source, j) edges -> has source i = true -> has targets j = true ->
  has (sources (fan_of t edges) targets) i = true.
Proof.
  induction t as [a|even IH0 odd IH1]; intros edges targets source i j Hedge Hi Hj.
  - destruct targets; [easy| |]; exact (has_unions _ _ _ (in_map fst _ _ Hedge) Hi).
  - pose proof (in_by_parity source j edges [] [] (or_introl Hedge)) as Hhalf.
    assert (Hall : forall f, all_sources f = sources f Everything) by now intros [].
    destruct edges as [|e edges]; [easy|]. cbn [fan_of].
    destruct targets; [easy| |rewrite has_Fork in Hj]; cbn [sources all_sources];
      rewrite has_union, orb_true_iff, ?Hall; destruct (N.odd j); eauto.
Qed.
