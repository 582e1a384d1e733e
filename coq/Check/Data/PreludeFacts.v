(** What the functions of [Prelude] compute. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Check.Data Require Import Prelude.
Import ListNotations.

(** * Evaluation order *)

Lemma all_spec {A} (f : A -> bool) l : all f l = true <-> forall a, In a l -> f a = true.
Proof. exact (forallb_forall f l). Qed.

Lemma any_spec {A} (f : A -> bool) l : any f l = true <-> exists a, In a l /\ f a = true.
Proof. exact (existsb_exists f l). Qed.

Lemma both (a b : bool) : (if a then b else false) = true <-> a = true /\ b = true.
Proof. exact (andb_true_iff a b). Qed.

Lemma one_of (a b : bool) : (if a then true else b) = true <-> a = true \/ b = true.
Proof. exact (orb_true_iff a b). Qed.

Lemma force_delay {A} (f : unit -> A) : force (delay f) = f tt.
Proof. reflexivity. Qed.

Lemma memo_same {A} n (f : nat -> A) i : memo n f i = f i.
Proof.
  unfold memo. rewrite nth_error_map. destruct (nth_error (seq 0 n) i) as [j|] eqn:Hj; [|reflexivity].
  assert (Hi : i < length (seq 0 n)) by (apply nth_error_Some; congruence). rewrite seq_length in Hi.
  apply (nth_error_nth _ _ 0) in Hj. rewrite seq_nth in Hj by assumption. now subst j.
Qed.

(** * Lists *)

Lemma in_numbered {A} (l : list (list A)) i a : In a (nth i l []) -> In (i, nth i l []) (numbered l).
Proof.
  intros Ha. destruct (le_lt_dec (length l) i) as [Hi|Hi]; [now rewrite nth_overflow in Ha|].
  replace (i, nth i l []) with (nth i (numbered l) (0, [])); unfold numbered.
  - apply nth_In. now rewrite combine_length, seq_length, Nat.min_id.
  - now rewrite combine_nth, seq_nth by (rewrite ?seq_length; trivial).
Qed.

Lemma nth_number {A} (l : list A) : forall k i,
  nth_error (number k l) i = option_map (pair (k + N.of_nat i)%N) (nth_error l i).
Proof.
  induction l as [|a l IH]; intros k [|i]; cbn [number nth_error]; try reflexivity.
  - now rewrite N.add_0_r.
  - now rewrite IH, Nat2N.inj_succ, N.add_succ_comm.
Qed.

Lemma in_number {A} (l : list A) j a : In (j, a) (number 0 l) <-> nth_error l (N.to_nat j) = Some a.
Proof.
  split.
  - intros [i Hi]%In_nth_error. rewrite nth_number in Hi. destruct (nth_error l i) eqn:Ha; [|easy].
    injection Hi as <- <-. now rewrite Nat2N.id.
  - intros Ha. apply nth_error_In with (N.to_nat j). now rewrite nth_number, Ha, N2Nat.id.
Qed.

Lemma all_some_spec {A B} (f : A -> option B) l : forall bs, all_some f l = Some bs -> map f l = map Some bs.
Proof.
  induction l as [|a l IH]; cbn; intros bs; [now intros [= <-]|].
  destruct (f a); [|easy]. destruct (all_some f l); [|easy]. intros [= <-]. cbn. f_equal. auto.
Qed.

Lemma all_some_in {A B} (f : A -> option B) l bs b :
  all_some f l = Some bs -> In b bs <-> exists a, f a = Some b /\ In a l.
Proof.
  intros Hbs%all_some_spec. rewrite <- in_map_iff, Hbs, in_map_iff.
  split; [eauto|now intros (b' & [= ->] & Hb)].
Qed.

Lemma all_some_nth {A B} (f : A -> option B) l bs i a default :
  all_some f l = Some bs -> nth_error l i = Some a -> f a = Some (nth i bs default).
Proof.
  intros Hbs%all_some_spec Ha%(map_nth_error f). rewrite Hbs, nth_error_map in Ha.
  destruct (nth_error bs i) eqn:Hb; [|easy]. rewrite (nth_error_nth _ _ _ Hb). now injection Ha.
Qed.

Lemma all_some_positions {A} (f : nat -> option A) n entries i default :
  all_some f (List.seq 0 n) = Some entries ->
  (i < n -> f i = Some (nth i entries default)) /\ (n <= i -> nth i entries default = default).
Proof.
  intros Hentries. split; intros Hi.
  - apply (all_some_nth _ _ _ _ _ _ Hentries). rewrite (nth_error_nth' _ 0), seq_nth; now rewrite ?seq_length.
  - apply nth_overflow. apply all_some_spec, (f_equal (@length _)) in Hentries.
    rewrite !map_length, seq_length in Hentries. now rewrite <- Hentries.
Qed.

(** * Equality tests *)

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
