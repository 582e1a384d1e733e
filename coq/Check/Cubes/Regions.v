(** The states of a region and of a pattern, and that they are those of the cube it came from. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Theory.Views Require Import Views ViewsFacts Potentials.
From Sracert.Check.Data Require Import Maps MapsFacts Sets SetsFacts UnaryFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Runs.
Import ListNotations.

Lemma decode_code i : decode (code i) = i.
Proof. apply unary_binary. Qed.

Lemma code_decode p : code (decode p) = p.
Proof. apply binary_unary. Qed.

Lemma decode_eqb p k : (decode p =? decode k) = Pos.eqb p k.
Proof. now rewrite <- to_binary_eqb, !binary_unary. Qed.

Definition probe_site (o : probe) : loc := decode (probed o).

Definition probe_accepts (o : probe) (last : bool) (v : N) (w : option tid) : Prop :=
  match o with
  | AtLast _ => last = true
  | Among _ values stale who => (has values v = true \/ stale = true /\ last = false) /\ allows who w
  end.

Notation can_read := (readable probe_site probe_accepts).

Definition lists_hold (m : memory N) (ls : potentials) : Prop :=
  forall t l, In (t, l) ls -> can_read m (view_of m t) l.

Lemma lists_hold_nil m : lists_hold m [].
Proof. now intros t l. Qed.

Lemma lists_hold_cons m t l ls : lists_hold m ((t, l) :: ls) <-> can_read m (view_of m t) l /\ lists_hold m ls.
Proof.
  split.
  - intros Hall. split; [|intros u k Hin]; apply Hall; simpl; auto.
  - intros [Hl Hls] u k [[= <- <-]|Hin]; auto.
Qed.

Section State.
  Variables (q : tid -> N) (m : memory N).

  Definition entry (k : positive) : N :=
    match k with xO t => q (decode t) | xI x => latest_of m (decode x) | xH => 0%N end.

  Definition sets_hold (s : store set) : Prop := forall k, has (set_at s k) (entry k) = true.
  Definition demands_hold (ds : demands) : Prop := forall k b, In (k, b) ds -> has b (entry k) = true.

  Definition in_region (d : region) : Prop := sets_hold (region_sets d) /\ lists_hold m (region_lists d).
  Definition in_pattern (g : pattern) : Prop := demands_hold (pattern_sets g) /\ lists_hold m (pattern_lists g).

  Lemma demands_hold_nil : demands_hold [].
  Proof. now intros k b. Qed.

  Lemma demands_hold_cons k b ds : demands_hold ((k, b) :: ds) <-> has b (entry k) = true /\ demands_hold ds.
  Proof.
    split.
    - intros Hall. split; [|intros j c Hin]; apply Hall; simpl; auto.
    - intros [Hb Hds] j c [[= <- <-]|Hin]; auto.
  Qed.

  Lemma set_at_replace s k b j : set_at (replace s k b) j = if Pos.eqb j k then b else set_at s j.
  Proof. apply get_put_pos. Qed.

  Lemma replace_holds s k b : sets_hold s -> has b (entry k) = true -> sets_hold (replace s k b).
  Proof. intros Hs Hb j. rewrite set_at_replace. now destruct (Pos.eqb_spec j k) as [->|]. Qed.

  Lemma narrow_holds ds : forall s, sets_hold s -> demands_hold ds -> sets_hold (narrow s ds).
  Proof.
    induction ds as [|[k b] ds IH]; intros s Hs; [trivial|]. intros [Hb Hds]%demands_hold_cons.
    apply IH, Hds. apply replace_holds; [assumption|]. now rewrite has_inter, Hs.
  Qed.

  Lemma narrow_inverse ds : forall s, sets_hold (narrow s ds) -> sets_hold s /\ demands_hold ds.
  Proof.
    induction ds as [|[k b] ds IH]; intros s; [auto using demands_hold_nil|].
    intros [Hs Hds]%IH. pose proof (Hs k) as Hk.
    rewrite set_at_replace, Pos.eqb_refl, has_inter, andb_true_iff in Hk. split.
    - intros j. specialize (Hs j). rewrite set_at_replace in Hs. destruct (Pos.eqb_spec j k); now subst.
    - now apply demands_hold_cons.
  Qed.

  Lemma in_region_of g : in_region (region_of g) <-> in_pattern g.
  Proof.
    split; intros [Hsets Hlists]; (split; [|exact Hlists]).
    - now apply narrow_inverse in Hsets.
    - apply narrow_holds, Hsets. easy.
  Qed.

  (** * Cubes and their patterns *)

  Variable T : tables.
  Hypotheses (Hm : sound_memory m) (Hrange : in_tables T q m).

  Lemma offers_probe_of o i msg :
    offers probe_site probe_accepts m (probe_of T o) i msg <-> offers opt_site opt_accepts m o i msg.
  Proof.
    unfold offers, probe_site. destruct o as [x|x values stale who]; simpl; rewrite decode_code; [tauto|].
    split; intros [Hat Hacc]; now rewrite has_set_of in * by exact (proj2 Hrange _ _ _ Hat).
  Qed.

  Lemma can_read_probes l : forall w, can_read m w (map (probe_of T) l) <-> readable opt_site opt_accepts m w l.
  Proof.
    induction l as [|o l IH]; intros w; simpl; [tauto|].
    replace (probe_site (probe_of T o)) with (opt_site o) by (destruct o; symmetry; apply decode_code).
    split; intros (i & msg & Hi & Ho%offers_probe_of & Hl%IH); now exists i, msg.
  Qed.

  Lemma in_pattern_of c : in_pattern (pattern_of T c) <-> in_cube c q m.
  Proof.
    assert (Hat : forall t s, has (set_of (size_of (state_counts T) t) s) (entry (xO (code t))) = N.testbit s (q t)).
    { intros t s. simpl. rewrite decode_code. apply has_set_of, Hrange. }
    assert (Hlatest : forall x s,
      has (set_of (size_of (value_counts T) x) s) (entry (xI (code x))) = N.testbit s (latest_of m x)).
    { intros x s. simpl. rewrite decode_code. apply has_set_of, (latest_below T q); assumption. }
    split.
    - intros [Hsets Hlists]. split; [|split].
      + intros t s Hin. rewrite <- Hat. apply Hsets, in_or_app. left. apply in_map_iff. now exists (t, s).
      + intros x s Hin. rewrite <- Hlatest. apply Hsets, in_or_app. right. apply in_map_iff. now exists (x, s).
      + intros t l Hin. apply can_read_probes, Hlists, in_map_iff. now exists (t, l).
    - intros (Hstates & Hvalues & Hlists). split.
      + intros k b [Hin|Hin]%in_app_or; apply in_map_iff in Hin as ([i s] & [= <- <-] & Hin);
          rewrite ?Hat, ?Hlatest; auto.
      + intros t l ([u k] & [= <- <-] & Hin)%in_map_iff. now apply can_read_probes, Hlists.
  Qed.
End State.
