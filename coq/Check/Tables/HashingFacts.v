(** A position that is found is right, and grouping loses nothing. *)

From Coq Require Import List Arith NArith.
From Sracert.Check.Cubes Require Import Tries TriesFacts.
From Sracert.Check.Tables Require Import Maps MapsFacts Hashing.
Import ListNotations.

Lemma memo_same {A} n (f : nat -> A) i : memo n f i = f i.
Proof.
  unfold memo. rewrite nth_error_map. destruct (nth_error (seq 0 n) i) as [j|] eqn:Hj; [|reflexivity].
  assert (Hi : i < length (seq 0 n)) by (apply nth_error_Some; congruence). rewrite seq_length in Hi.
  apply (nth_error_nth _ _ 0) in Hj. rewrite seq_nth in Hj by assumption. now subst j.
Qed.

Definition decides {A} (eqb : A -> A -> bool) : Prop := forall a b, eqb a b = true -> a = b.

Lemma N_decides : decides N.eqb.
Proof. intros a b. apply N.eqb_eq. Qed.

Lemma Z_decides : decides BinInt.Z.eqb.
Proof. intros a b. apply BinInt.Z.eqb_eq. Qed.

Lemma nat_decides : decides Nat.eqb.
Proof. intros a b. apply Nat.eqb_eq. Qed.

Lemma option_decides {A} (eqb : A -> A -> bool) : decides eqb -> decides (option_eqb eqb).
Proof. intros Heq [a|] [b|]; cbn; try easy. now intros ->%Heq. Qed.

Lemma list_decides {A} (eqb : A -> A -> bool) : decides eqb -> decides (list_eqb eqb).
Proof.
  intros Heq a. induction a as [|x a IH]; intros [|y b]; cbn; try easy. now intros [->%Heq ->%IH]%both.
Qed.

Lemma contents_keeps {A} (a : A) m : forall rest, In a rest -> In a (contents m rest).
Proof. induction m as [|even IH0 [here|] odd IH1]; intros rest Ha; cbn; auto using in_or_app. Qed.

Lemma bucket_contents {A} (a : A) m : forall h rest, In a (bucket m h) -> In a (contents m rest).
Proof.
  induction m as [|even IH0 here odd IH1]; intros h rest Ha; [easy|].
  destruct h, here; cbn; eauto using contents_keeps, in_or_app. easy.
Qed.

Section Keyed.
  Context {K : Type} (hash : K -> positive) (eqb : K -> K -> bool) (Heq : decides eqb).

  Lemma position_sound l k i : position hash eqb l k = Some i -> nth_error l (N.to_nat i) = Some k.
  Proof.
    unfold position. destruct (find _ _) as [[j k']|] eqn:Hfound; [|easy]. intros [= ->].
    apply find_some in Hfound as [Hin%in_buckets ->%Heq]. now apply in_number.
  Qed.

  Definition grouped {V} (groups : list (K * list V)) (k : K) (v : V) : Prop :=
    exists vs, In (k, vs) groups /\ In v vs.

  Lemma enlist_adds {V} k (v : V) groups : grouped (enlist eqb k v groups) k v.
  Proof.
    unfold grouped. induction groups as [|[j vs] groups (ws & Hws & Hv)]; cbn.
    - exists [v]. cbn. auto.
    - destruct (eqb k j) eqn:Hkj; [apply Heq in Hkj as ->; exists (v :: vs)|exists ws]; cbn; auto.
  Qed.

  Lemma enlist_keeps {V} k (v : V) j u groups : grouped groups j u -> grouped (enlist eqb k v groups) j u.
  Proof.
    intros (us & Hin & Hu). unfold grouped. induction groups as [|[i vs] groups IH]; [easy|]. cbn.
    destruct (eqb k i), Hin as [[= -> ->]|Hin].
    - exists (v :: us). cbn. auto.
    - exists us. cbn. auto.
    - exists us. cbn. auto.
    - destruct (IH Hin) as (ws & Hws & Hu'). exists ws. cbn. auto.
  Qed.

  Lemma gather_complete {V} (l : list (K * V)) k v : In (k, v) l -> grouped (gather hash eqb l) k v.
  Proof.
    intros Hin. enough (grouped (bucket (fold_left (file hash eqb) l Tip) (hash k)) k v) as (vs & Hvs & Hv).
    { exists vs. split; [eapply bucket_contents, Hvs|exact Hv]. }
    induction l as [|[j u] l IH] using rev_ind; [easy|]. rewrite fold_left_app. cbn [fold_left].
    unfold file at 1, bucket at 1. rewrite get_put_pos. cbn [fst snd].
    apply in_app_or in Hin as [Hin|[[= -> ->]|[]]].
    - destruct (Pos.eqb_spec (hash k) (hash j)) as [<-|]; [apply enlist_keeps|]; exact (IH Hin).
    - rewrite Pos.eqb_refl. apply enlist_adds.
  Qed.
End Keyed.
