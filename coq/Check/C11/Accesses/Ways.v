(** A list that can be read after a write is read in one of the ways that [Accesses] lists.

    The write puts a message at stamp [j], directly after its anchor at stamp [i]. A view
    that has not passed the new message has not passed the anchor, and can read that instead. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph C11.
From Sracert.Check.Data Require Import PreludeFacts Sets SetsFacts Handles HandlesFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Cover Invariants Reads.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.

(** The anchor of [a] lies at place [p]. *)
Record anchored_at (m : memory N) (a : move) (p : place) (i : nat) (anchor : message N) : Prop := {
  anchor_message : message_at m (target a) i = Some anchor;
  anchor_value : has (old_values a) (content anchor) = true;
  anchor_place :
    match p with
    | AtEnd => i = newest m (target a)
    | Inside => i <> newest m (target a)
    | Anywhere => stores a = false
    end;
  anchor_open : stores a = true -> closed anchor = false
}.

Lemma anchor_offered m a p i anchor acquiring past who : anchored_at m a p i anchor -> allows who (writer anchor) ->
  offers has m (anchor_option a p acquiring past who) i anchor.
Proof.
  intros [Hat Hvalue Hplace Hopen] Hwho. unfold offers, for_kind.
  destruct p; cbn; destruct (Nat.eqb_spec i (newest m (target a))), (stores a), (closed anchor); intuition congruence.
Qed.

Lemma anchor_option_fields a p acq pst who : let o := anchor_option a p acq pst who in
  spot o = target a /\ acquiring o = acq /\ past o = pst.
Proof. now destruct p. Qed.

Section Write.
  Variables (m : memory N) (a : move) (p : place) (i : nat) (anchor : message N) (j : nat).
  Notation x := (target a).
  Hypotheses (Hm : sound_memory m) (Hstores : stores a = true).
  Hypotheses (Hanchor : anchored_at m a p i anchor) (Hroom : has_room m x i anchor j).

  Let m' := written m (mover a) x (strength a) (loads a) true i anchor j (new_value a).
  Let new_view := released m (mover a) x (strength a) (loads a) anchor j.

  Lemma stamps_ordered : i < j /\ if is_end p then i = newest m x else j < newest m x.
  Proof.
    split; [apply Hroom|]. destruct Hanchor as [Hi%stamp_up_to_newest _ Hplace _]; trivial.
    pose proof (before_or_beyond m x i anchor j Hroom _ (newest_exists m Hm x)) as Hnewest.
    destruct p; cbn; congruence || lia.
  Qed.

  Lemma up_to_anchor v : points_at (message_at m) v -> v (At x) <= j -> v (At x) <= i.
  Proof. intros Hv. pose proof (before_or_beyond m x i anchor j Hroom _ (Hv x)). lia. Qed.

  (** * Single options *)

  Lemma offers_elsewhere o k msg : spot o <> x -> offers has m' o k msg -> offers has m o k msg.
  Proof. unfold offers, for_kind. cbn. now intros ->%Nat.eqb_neq. Qed.

  Lemma offers_beyond o k msg : spot o = x -> j < k -> offers has m' o k msg ->
    offers has m o k msg /\ is_end p = false.
  Proof.
    destruct stamps_ordered as [Hij Hend]. unfold offers, for_kind. cbn. intros -> Hk. rewrite Nat.eqb_refl.
    rewrite (proj2 (Nat.eqb_neq k j)), (proj2 (Nat.eqb_neq k i)) by lia. intros Ho.
    pose proof (stamp_up_to_newest _ _ _ _ Hm (proj1 Ho)) as Hnewest. rewrite Nat.max_r in Ho by lia.
    split; [assumption|]. destruct (is_end p); [lia|reflexivity].
  Qed.

  Lemma offers_new o msg : spot o = x -> offers has m' o j msg -> takes_new a p o = true /\ carried msg = new_view.
  Proof.
    destruct stamps_ordered as [Hij Hend]. unfold offers, for_kind, takes_new. cbn. intros ->. rewrite !Nat.eqb_refl.
    intros ([= <-] & Hvalue & Hwho). cbn in *. split; [|reflexivity]. apply PreludeFacts.both. split.
    - destruct (Nat.eqb_spec j (Nat.max j (newest m x))), (is_end p); assumption || lia.
    - destruct (written_by o); try easy. injection Hwho as <-. apply Nat.eqb_refl.
  Qed.

  Lemma offers_old o k msg : spot o = x -> k <> j -> offers has m' o k msg ->
    exists old, message_at m x k = Some old /\ carried old = carried msg /\
                forall next, (next <> NoOption -> k <= j) -> offers has m (aged a p next o) k old.
  Proof.
    destruct stamps_ordered as [Hij Hend], Hanchor as [Hat Hold _ Hopen]. specialize (Hopen Hstores).
    unfold offers, for_kind. cbn. intros -> Hk. rewrite Nat.eqb_refl, (proj2 (Nat.eqb_neq k j) Hk).
    destruct (Nat.eqb_spec k i) as [->|Hother]; intros (Hmsg & Hvalue & Hwho).
    - injection Hmsg as <-. cbn in *. exists anchor. repeat split; trivial.
      rewrite (proj2 (Nat.eqb_neq _ _)) in Hvalue by lia. rewrite Hopen.
      destruct (Nat.eqb_spec i (newest m x)), (is_end p), (loads a); try lia; cbn;
        rewrite ?has_union, ?has_inter, ?Hvalue, ?Hold; auto using orb_true_r.
    - exists msg. do 2 (split; [trivial|]). intros next Hnext. repeat split; trivial.
      apply stamp_up_to_newest in Hmsg; trivial.
      destruct (Nat.eqb_spec k (newest m x)), (Nat.eqb_spec k (Nat.max j (newest m x))), (is_end p); try lia; cbn.
      + destruct next; trivial; (assert (k <= j) by now apply Hnext); lia.
      + assumption.
      + destruct (closed msg), (loads a); now rewrite ?has_union, ?Hvalue.
  Qed.

  (** Reading an old message brings no view past the anchor that it does not bring past the new message. *)
  Lemma stays_up_to_anchor (o : view_option set) y k msg w : message_at m y k = Some msg ->
    w (At x) <= i -> (spot o = x -> stamp_after o k <= i) -> (acquiring o = true -> carried msg (At x) <= j) ->
    after_option o k msg w (At x) <= i.
  Proof.
    intros Hat Hw Hstamp Hcarried. rewrite after_option_entry. repeat apply Nat.max_lub; trivial.
    - destruct (acquiring o); [|lia]. eauto using up_to_anchor, carried_points.
    - cbn. destruct (Nat.eqb_spec x (spot o)); auto with arith.
  Qed.

  Lemma acquired_entry (o : view_option set) k msg v :
    after_option o k msg v (At x) <= j -> acquiring o = true -> carried msg (At x) <= j.
  Proof. rewrite after_option_entry. intros Hle Hacquiring. rewrite Hacquiring in Hle. lia. Qed.

  (** * Lists that do not meet the write *)

  Lemma reads_apart l : forall v, visits (target_handle a) l = false \/ j < v (At x) ->
    reads has m' v l -> reads has m v l.
  Proof.
    induction l as [| |o l IH]; intros v Hapart; [trivial..|]. intros (k & msg & Hk & Ho & Hl). cbn in Hapart.
    pose proof (after_option_raises o k msg v (At x)) as Hraises. exists k, msg. split; [assumption|].
    destruct (same_spec (spot_handle o) (target_handle a)) as [Hx|Hx].
    - destruct Hapart as [[=]|Hv]. rewrite Hx in Hk. split; [apply offers_beyond; trivial; lia|].
      apply IH, Hl. lia.
    - split; [now apply offers_elsewhere|]. apply IH, Hl. intuition lia.
  Qed.

  (** * Ways *)

  (** View [v] reads [l] after the write in way [w]. *)
  Record explains (v : view) (l : chain set) (w : way) : Prop := {
    same_start : first_spot (replaced w) = first_spot l;
    not_past : match read_by w with NoOption => True | FirstOption => v (At x) <= j | LaterOption => v (At x) <= i end;
    reads_replaced : forall u, at_most u v -> (read_by w <> NoOption -> u (At x) <= i) -> reads has m u (replaced w);
    reads_tail : reads has m new_view (tail w)
  }.

  Lemma not_past_new v l w : explains v l w -> read_by w <> NoOption -> v (At x) <= j.
  Proof. destruct stamps_ordered as [Hij _]. intros [_ Hbound _ _]. destruct (read_by w); easy || lia. Qed.

  Lemma untouched_explains v l : reads has m v l -> explains v l (untouched l).
  Proof. intros Hl. split; cbn; eauto using reads_at_most. Qed.

  Lemma passing_explains v o k msg l w : spot o <> x -> v (At (spot o)) <= k -> offers has m o k msg ->
    explains (after_option o k msg v) l w -> explains v (Then o l) (passing o w).
  Proof.
    intros Hx Hk Ho Hw. pose proof (not_past_new _ _ _ Hw) as Hnew. destruct Hw as [_ Hbound Hreplaced Htail].
    split; cbn [passing read_by replaced tail]; trivial.
    - pose proof (after_option_raises o k msg v (At x)). destruct (read_by w); trivial; lia.
    - intros u Hu Hearly. exists k, msg. split; [now rewrite <- Hk|]. split; [assumption|]. apply Hreplaced.
      + apply after_option_at_most; auto with views.
      + intros Hread. apply stays_up_to_anchor with (spot o); [apply Ho|auto|easy|eauto using acquired_entry].
  Qed.

  Lemma ageing_explains v o k msg l w : spot o = x -> k <> j -> v (At x) <= k -> offers has m' o k msg ->
    explains (after_option o k msg v) l w -> explains v (Then o l) (ageing a p o w).
  Proof.
    intros Hx Hother Hk Ho Hw. destruct (offers_old _ _ _ Hx Hother Ho) as (old & Hat & Hcarried & Haged).
    pose proof (not_past_new _ _ _ Hw) as Hnew. destruct Hw as [_ Hbound Hreplaced Htail].
    pose proof (after_option_own o k msg v) as Hown. rewrite Hx in Hown. pose proof (stamp_after_least o k) as Hleast.
    assert (Hki : read_by w <> NoOption -> k <= i).
    { intros Hread%Hnew. destruct (before_or_beyond m x i anchor j Hroom k); congruence || lia. }
    split; cbn [ageing read_by replaced tail]; trivial.
    - destruct (read_by w); trivial; now rewrite Hk, Hki.
    - intros u Hu Hearly. exists k, old. split; [cbn; now rewrite Hx, <- Hk|]. split; [|apply Hreplaced].
      + apply Haged. intros Hread%Hnew. lia.
      + apply after_option_at_most; trivial; [rewrite Hcarried; auto with views|].
        destruct (read_by w); trivial.
      + intros Hread. apply stays_up_to_anchor with x; trivial.
        * apply Hearly. now destruct (read_by w).
        * intros _. destruct (read_by w); [easy|now apply Hki|exact (Nat.le_trans _ _ _ Hown Hbound)].
        * rewrite Hcarried. apply (acquired_entry o k msg v), Hnew, Hread.
  Qed.

  Lemma taken_at_most_new : takes_view a = true -> at_most (carried anchor) new_view.
  Proof.
    unfold new_view, released, taken. change (takes_view a) with (loads a && is_atomic (strength a)). intros ->.
    auto with views.
  Qed.

  Lemma taking_explains v o msg l w : spot o = x -> v (At x) <= j -> carried msg = new_view ->
    let v' := after_option o j msg v in explains v' l w -> reads has m v' (rest w) ->
    exists w', In w' (taking a p o w) /\ explains v (Then o l) w' /\ reads has m v (rest w').
  Proof.
    intros Hx Hv Hcarried v' Hw Hrest. destruct stamps_ordered as [Hij _].
    pose proof (not_past_new _ _ _ Hw) as Hnew. destruct Hw as [_ _ Hreplaced Htail].
    unfold taking. set (again := match read_by w with NoOption => false | _ => true end).
    assert (Hagain : read_by w <> NoOption <-> again = true) by (unfold again; now destruct (read_by w)).
    destruct (if past o then again else false) eqn:Hskips.
    { apply PreludeFacts.both in Hskips as [Hpast Hread%Hagain%Hnew]. pose proof (after_option_own o j msg v) as Hown.
      unfold stamp_after in Hown. rewrite Hpast, Hx in Hown. fold v' in Hown. lia. }
    eexists. split; [now left|]. split; [|revert Hrest; apply reads_at_most, after_option_raises].
    set (g := anchor_option _ _ _ _ _).
    destruct (anchor_option_fields a p (takes_view a && acquiring o) (inserts a p && negb again) Anyone) as
      (Hspot & Hacquiring & Hpast).
    unfold andb in Hspot, Hacquiring, Hpast. fold g in Hspot, Hacquiring, Hpast.
    split; cbn [read_by replaced tail]; trivial.
    - cbn. congruence.
    - intros u Hu Hearly. exists i, anchor. rewrite Hspot. split; [now apply Hearly|].
      split; [now apply anchor_offered|]. apply Hreplaced.
      + apply after_option_at_most; trivial; [congruence|..].
        * rewrite Hacquiring, Hcarried. intros [Htakes%taken_at_most_new Hacq]%PreludeFacts.both. auto.
        * rewrite <- (stamp_after_least o j). unfold stamp_after. destruct (past g); lia.
      + intros Hread%Hagain. pose proof (anchor_message _ _ _ _ _ Hanchor) as Hat.
        apply stays_up_to_anchor with x; [assumption|now apply Hearly|..]; intros _.
        * unfold stamp_after. rewrite Hpast, Hread. now destruct (inserts a p).
        * apply (carried_own m Hm) in Hat. lia.
    - destruct (acquiring o) eqn:Hacq; [|assumption]. revert Hrest. apply reads_at_most.
      unfold v', after_option. rewrite Hacq, Hcarried. auto with views.
  Qed.

  Definition explained_from_new (l : chain set) : Prop := forall v, j <= v (At x) -> reads has m' v l ->
    exists w, In w (ways_from_new a p l) /\ explains v l w /\ reads has m v (rest w).

  Lemma new_message_taken v o msg l : explained_from_new l -> spot o = x -> v (At x) <= j -> offers has m' o j msg ->
    reads has m' (after_option o j msg v) l ->
    exists w, In w (if takes_new a p o then flat_map (taking a p o) (ways_from_new a p l) else []) /\
              explains v (Then o l) w /\ reads has m v (rest w).
  Proof.
    intros Hexplained Hx Hv [-> Hcarried]%offers_new (w & Hin & Hw & Hrest)%Hexplained; trivial.
    - destruct (taking_explains v o msg l w) as (w' & Hin' & Hw'); trivial. exists w'. rewrite in_flat_map. eauto.
    - rewrite <- Hx, <- after_option_own. apply stamp_after_least.
  Qed.

  Theorem ways_from_new_complete l : explained_from_new l.
  Proof.
    induction l as [|s|o l IH]; intros v Hv Hl; [eexists; split; [now left|]; auto using untouched_explains..|].
    cbn [ways_from_new]. destruct Hl as (k & msg & Hk & Ho & Hl).
    destruct (same_spec (spot_handle o) (target_handle a)) as [Hx|Hx].
    - destruct (Nat.eq_dec k j) as [->|Hother].
      + rewrite Hx in Hk. destruct (new_message_taken v o msg l) as (w & Hin & Hw); eauto using in_or_app.
      + assert (Hjk : j < k) by (rewrite Hx in Hk; lia). apply offers_beyond in Ho as [Ho ->]; trivial.
        enough (reads has m v (Then o l)) by (eexists; split; [now left|]; auto using untouched_explains).
        exists k, msg. repeat (split; [assumption|]). apply reads_apart, Hl. right.
        pose proof (after_option_own o k msg v) as Hown. pose proof (stamp_after_least o k). rewrite Hx in Hown. lia.
    - apply offers_elsewhere in Ho; trivial.
      apply IH in Hl as (w & Hin & Hw & Hrest); [|rewrite Hv; apply after_option_raises].
      exists (passing o w). split; [now apply in_map|]. split; [eauto using passing_explains|now exists k, msg].
  Qed.

  Theorem ways_complete l : forall v, reads has m' v l -> exists w, In w (ways a p l) /\ explains v l w.
  Proof.
    induction l as [|s|o l IH]; intros v Hl; [eexists; split; [now left|]; auto using untouched_explains..|].
    cbn [ways]. destruct Hl as (k & msg & Hk & Ho & Hl).
    destruct (same_spec (spot_handle o) (target_handle a)) as [Hx|Hx].
    - rewrite Hx in Hk. destruct (Nat.eq_dec k j) as [->|Hother].
      + destruct (new_message_taken v o msg l) as (w & Hin & Hw & _); eauto using in_or_app, ways_from_new_complete.
      + apply IH in Hl as (w & Hin & Hw). exists (ageing a p o w). eauto 6 using in_or_app, in_map, ageing_explains.
    - apply IH in Hl as (w & Hin & Hw). exists (passing o w). eauto using in_map, passing_explains, offers_elsewhere.
  Qed.

  (** A holder whose view was no greater had the list, with the anchor for the new message. *)
  Lemma replaced_listed h u v l w : explains (starting h v l) l w ->
    tracks_seq_cst u = tracks_seq_cst h -> at_most (held m u) v -> has_list has m u (replaced w).
  Proof.
    intros Hw Htracks Hu. pose proof (starting_at_most u h _ _ _ _ Htracks (same_start _ _ _ Hw) Hu) as Hstart.
    apply (reads_replaced _ _ _ Hw); [assumption|]. intros Hread%(not_past_new _ _ _ Hw).
    apply up_to_anchor; [now apply starting_points|now rewrite <- Hread].
  Qed.
End Write.
