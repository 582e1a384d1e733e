(** A position that is found is right, and grouping loses nothing. *)

From Coq Require Import List Arith NArith.
From Sracert.Check.Data Require Import PreludeFacts Maps MapsFacts Hashing.
Import ListNotations.

Lemma contents_keeps {A} (a : A) m : forall rest, In a rest -> In a (contents m rest).
Proof. induction m as [|zero IH0 here one IH1]; intros rest Ha; cbn; auto using in_or_app. Qed.

Lemma bucket_contents {A} (a : A) m : forall h rest, In a (get_pos [] m h) -> In a (contents m rest).
Proof.
  induction m as [|zero IH0 here one IH1]; intros h rest Ha; [easy|].
  destruct h; cbn in *; eauto using contents_keeps, in_or_app.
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
    intros Hin. enough (grouped (get_pos [] (fold_left (file hash eqb) l Blank) (hash k)) k v) as (vs & Hvs & Hv).
    { exists vs. split; [eapply bucket_contents, Hvs|exact Hv]. }
    induction l as [|[j u] l IH] using rev_ind; [easy|]. rewrite fold_left_app. cbn [fold_left].
    unfold file at 1. rewrite get_put_pos. cbn [fst snd].
    apply in_app_or in Hin as [Hin|[[= -> ->]|[]]].
    - destruct (Pos.eqb_spec (hash k) (hash j)) as [<-|]; [apply enlist_keeps|]; exact (IH Hin).
    - rewrite Pos.eqb_refl. apply enlist_adds.
  Qed.
End Keyed.
