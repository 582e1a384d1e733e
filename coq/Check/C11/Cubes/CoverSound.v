(** Cover is sound: a state of a covered region lies in some candidate.

    The proof fixes a state that lies in the region and in no candidate. Normalising and
    every cut keep it in the region, and it stays outside what is left of each candidate. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps Sets SetsFacts Handles HandlesFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Regions CoverSound.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Cover Invariants Reads.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** Each message but the latest has a value that [stale] allows for its kind. *)
Definition stale_within (stale : loc -> set * set) (m : memory N) : Prop :=
  forall x i msg, message_at m x i = Some msg -> i <> newest m x ->
    has (if closed msg then snd (stale x) else fst (stale x)) (content msg) = true.

Lemma is_nothing_spec s : is_nothing s = true -> s = Nothing.
Proof. now destruct s. Qed.

Section State.
  Variables (q : tid -> N) (m : memory N).
  Hypothesis Hm : sound_memory m.

  Notation sets_hold := (sets_hold q (snapshot m)).
  Notation demands_hold := (demands_hold q (snapshot m)).
  Notation inside := (in_view_region q m).
  Notation reads := (reads has m).
  Notation offers := (offers has m).

  Lemma offers_latest o i msg : offers o i msg -> i = newest m (spot o) ->
    content msg = last_value m (spot o) /\ has (as_latest o) (last_value m (spot o)) = true.
  Proof.
    unfold Semantics.offers, for_kind. intros (Hat & Hvalue & _) ->. rewrite Nat.eqb_refl in Hvalue.
    now rewrite (last_value_at _ _ _ Hat).
  Qed.

  Lemma only_latest o i msg : offers o i msg -> is_nothing (as_gap o) &&& is_nothing (as_closed o) = true ->
    i = newest m (spot o).
  Proof.
    unfold Semantics.offers, for_kind. intros (_ & Hvalue & _) [Hgap%is_nothing_spec Hclosed%is_nothing_spec]%both.
    rewrite Hgap, Hclosed in Hvalue.
    destruct (Nat.eqb_spec i (newest m (spot o))); [assumption|now destruct (closed msg)].
  Qed.

  (** * Normalising *)

  Section Normalise.
    Variable stale : positive -> set * set.
    Hypothesis Hstale : stale_within (fun x => stale (code x)) m.

    Lemma offers_tightened o later ended v i msg acq pst :
      (forall x, In x (map unary ended) -> newest m x <= v (At x)) -> v (At (spot o)) <= i -> offers o i msg ->
      reads (after_option o i msg v) later ->
      let possible := if any (same (spot_handle o)) ended then (Nothing, Nothing) else stale (binary (spot_handle o)) in
      offers (ViewOption (spot_handle o) (if skips o later then Nothing else as_latest o)
                         (inter (as_gap o) (fst possible)) (inter (as_closed o) (snd possible))
                         acq pst (written_by o)) i msg.
    Proof.
      intros Hended Hi (Hat & Hvalue & Hwho) Hlater. repeat split; trivial. unfold for_kind in *. cbn.
      destruct (Nat.eqb_spec i (newest m (spot o))) as [Hlatest|Hold].
      - destruct (skips o later) eqn:Hskips; [exfalso|assumption]. apply both in Hskips as [Hpast Hvisits].
        apply (reads_visited m _ _ Hm Hvisits) in Hlater. pose proof (after_option_own o i msg v) as Hown.
        unfold stamp_after in Hown. rewrite Hpast in Hown. lia.
      - destruct (any (same (spot_handle o)) ended) eqn:Hin.
        + apply any_location, Hended in Hin. apply stamp_up_to_newest in Hat; trivial. lia.
        + pose proof (Hstale _ _ _ Hat Hold) as Hpossible. rewrite binary_right.
          unfold code in Hpossible. destruct (closed msg); now rewrite has_inter, Hvalue.
    Qed.

    Lemma tighten_sound l : forall s ended v,
      sets_hold s -> (forall x, In x (map unary ended) -> newest m x <= v (At x)) -> reads v l ->
      let (s', l') := tighten stale s ended l in sets_hold s' /\ first_spot l' = first_spot l /\ reads v l'.
    Proof.
      induction l as [|shadow|o l IH]; intros s ended v Hs Hended; [cbn; auto..|]. intros (i & msg & Hi & Ho & Hl).
      pose proof (offers_tightened o l ended v i msg (acquiring o) (skips o l) Hended Hi Ho Hl) as Htight.
      assert (Hstill : forall x, In x (map unary ended) -> newest m x <= after_option o i msg v (At x)).
      { intros x ->%Hended. apply after_option_raises. }
      assert (Hlater : forall (latest gap closed : set) l', reads (after_option o i msg v) l' ->
        let tight := ViewOption (spot_handle o) latest gap closed (acquiring o) (skips o l) (written_by o) in
        reads (after_option tight i msg v) l').
      { intros latest gap closed l'. cbv zeta. apply reads_at_most, after_option_at_most; auto with views.
        unfold stamp_after, skips. cbn. destruct (past o), (visits (spot_handle o) l); lia. }
      cbn [tighten]. cbv zeta in Htight. set (possible := if any (same (spot_handle o)) ended then _ else _) in *.
      destruct (is_nothing (inter (as_gap o) (fst possible)) &&&
        is_nothing (inter (as_closed o) (snd possible))) eqn:Hends.
      - pose proof (only_latest _ i msg Htight Hends) as Hlatest.
        destruct (offers_latest _ _ _ Htight Hlatest) as [_ Hvalue].
        cbn [spot_handle as_latest] in Hlatest, Hvalue.
        specialize (IH (narrow s [(latest_key (spot_handle o), if skips o l then Nothing else as_latest o)])
          (spot_handle o :: ended)).
        destruct (tighten stale _ _ l) as [s' l']. destruct (IH (after_option o i msg v)) as (Hs' & _ & Hl'); trivial.
        + apply narrow_holds; [assumption|]. intros k b [[= <- <-]|[]]. now rewrite latest_entry.
        + intros x [<-|Hx]; [|auto]. rewrite <- after_option_own, <- Hlatest. apply stamp_after_least.
        + repeat split; trivial. exists i, msg. repeat split; auto; try apply Ho.
          unfold for_kind. cbn. now rewrite <- Hlatest, Nat.eqb_refl.
      - specialize (IH s ended _ Hs Hstill Hl). destruct (tighten stale s ended l) as [s' l'], IH as (Hs' & _ & Hl').
        repeat split; trivial. exists i, msg. auto.
    Qed.

    Lemma normalise_sound ls : forall s, sets_hold s -> has_lists m ls -> inside (normalise stale s ls).
    Proof.
      induction ls as [|[h l] ls IH]; intros s Hs; [now split|]. intros [Hl Hls]%has_lists_uncons. cbn [normalise].
      apply (tighten_sound l s [] _ Hs) in Hl; [|easy].
      destruct (tighten stale s [] l) as [s' l'], Hl as (Hs' & Hfirst & Hl).
      specialize (IH s' Hs' Hls). destruct (normalise stale s' ls) as [s'' ls'], IH as [Hs'' Hls'].
      split; [assumption|]. apply has_lists_cons; [|assumption]. revert Hl.
      apply reads_at_most, starting_at_most; auto with views.
    Qed.
  End Normalise.

  Lemma readable_list s l : sets_hold s -> unreadable s l = true -> forall v, ~ reads v l.
  Proof.
    intros Hs. induction l as [| |o l IH]; [easy..|].
    intros [[Hlatest Hdisjoint]%both|Hlater]%one_of v (i & msg & _ & Ho & Hl); [|exact (IH Hlater _ Hl)].
    destruct (offers_latest _ _ _ Ho (only_latest _ _ _ Ho Hlatest)) as [_ Hvalue].
    eauto using has_disjoint, latest_in_set.
  Qed.

  Lemma not_void d : inside d -> is_void d = true -> False.
  Proof.
    intros [Hsets Hlists] [[k Hk]%some_set_empty_at|([h l] & Hl%Hlists & Hvoid)%any_spec]%one_of.
    - specialize (Hsets k). now rewrite Hk in Hsets.
    - exact (readable_list _ _ Hsets Hvoid _ Hl).
  Qed.

  (** * Comparing lists *)

  Lemma above_sound u h : above u h = true -> tracks_seq_cst u = tracks_seq_cst h /\ at_most (held m h) (held m u).
  Proof.
    destruct u as [t|t|t| |t|t|t|t|t], h; try discriminate; cbn; try intros <-%Nat.eqb_eq;
      eauto using at_most_refl, at_most_trans, rel_at_most_cur, cur_at_most_acq.
  Qed.

  (** [w] is at most [v] wherever [l] looks. *)
  Definition at_most_for (l : chain set) (w v : view) : Prop :=
    forall k, match k with At x => visits (handle_of x) l | On s => ends_behind s l end = true -> w k <= v k.

  Definition with_past (pst : bool) (o : view_option set) : view_option set :=
    ViewOption (spot_handle o) (as_latest o) (as_gap o) (as_closed o) (acquiring o) pst (written_by o).

  Lemma at_most_for_step w wanted o i msg u v pst :
    spot o = spot w -> at_most_for (Then w wanted) u v ->
    acquiring o ||| negb (acquiring w) ||| is_done wanted = true -> (skips w wanted = true -> pst = true) ->
    at_most_for wanted (after_option w i msg u) (after_option (with_past pst o) i msg v).
  Proof.
    intros Hspot Huv Hacq Hpast k Hk. rewrite !after_option_entry. cbn [with_past spot_handle acquiring]. rewrite Hspot.
    repeat apply Nat.max_le_compat.
    - apply Huv. destruct k as [x|s]; cbn; [now destruct (same _ _)|assumption].
    - destruct (acquiring o), (acquiring w); try lia. destruct wanted; try discriminate. now destruct k.
    - destruct k as [x|s]; cbn; [|trivial]. destruct (Nat.eqb_spec x (spot w)) as [->|]; [|trivial].
      unfold skips, stamp_after in *. rewrite handle_of_unary in Hk. rewrite Hk in Hpast. cbn.
      destruct (past w); [now rewrite Hpast|destruct pst; lia].
  Qed.

  Section Sets.
    Variable s : store set.
    Hypothesis Hs : sets_hold s.

    Lemma trimmed_first beyond l : trimmed s beyond l = Done \/ first_spot (trimmed s beyond l) = first_spot l.
    Proof.
      destruct l; auto. cbn. destruct (is_done _), (takes_latest s o), (any (same (spot_handle o)) beyond); auto.
    Qed.

    Lemma trimmed_reads l : forall beyond v, (forall x, ~ In x (map unary beyond) -> v (At x) <= newest m x) ->
      reads v (trimmed s beyond l) -> reads v l.
    Proof.
      induction l as [| |o l IH]; intros beyond v Hv; [trivial..|]. cbn [trimmed].
      set (further := if past o &&& negb (is_nothing (as_latest o)) then spot_handle o :: beyond else beyond).
      assert (Hnext : forall i msg, offers o i msg -> forall x, ~ In x (map unary further) ->
        after_option o i msg v (At x) <= newest m x).
      { intros i msg Ho x Hx. rewrite after_option_entry. repeat apply Nat.max_lub.
        - apply Hv. contradict Hx. unfold further. destruct (is_nothing (as_latest o)), (past o); cbn; auto.
        - destruct (acquiring o); [|lia]. exact (view_up_to_newest m _ x Hm (carried_points m Hm _ _ _ (proj1 Ho))).
        - cbn. destruct (Nat.eqb_spec x (spot o)) as [->|]; [|lia].
          pose proof (stamp_up_to_newest _ _ _ _ Hm (proj1 Ho)) as Hi. unfold stamp_after, further in *.
          destruct (past o); [|assumption]. enough (i <> newest m (spot o)) by lia.
          intros [_ Hvalue]%(offers_latest _ _ _ Ho). destruct (as_latest o); [easy|apply Hx; now left..]. }
      destruct (is_done (trimmed s further l) &&& takes_latest s o &&& negb (any (same (spot_handle o)) beyond))
        eqn:Hgiven;
        [intros _|intros (i & msg & Hi & Ho & Hl); exists i, msg; eauto].
      apply both in Hgiven as [[Hdone [Hanyone Hvalues]%both]%both Hwithin%negb_true_iff].
      destruct (message_at m (spot o) (newest m (spot o))) as [msg|] eqn:Hat; [|now apply (newest_exists m Hm) in Hat].
      assert (Ho : offers o (newest m (spot o)) msg).
      { split; [assumption|]. unfold for_kind. rewrite Nat.eqb_refl, <- (last_value_at _ _ _ Hat).
        split; [eauto using has_subset, latest_in_set|now destruct (written_by o)]. }
      exists (newest m (spot o)), msg. split; [apply Hv; rewrite <- any_location; congruence|]. split; [assumption|].
      apply (IH further); [auto|]. now destruct (trimmed s further l).
    Qed.

    Lemma entails_offers o w i msg : entails s o w = true -> offers o i msg -> spot o = spot w /\ offers w i msg.
    Proof.
      intros [[[[Hspot%same_true Hgap]%both Hclosed]%both Hwho]%both Hlatest%one_of]%both Ho.
      pose proof (offers_latest _ _ _ Ho) as Hlast. destruct Ho as (Hat & Hvalue & Hwriter). split; [assumption|].
      unfold Semantics.offers, for_kind in *. rewrite <- Hspot. repeat split; eauto using narrower_allows.
      destruct (Nat.eqb_spec i (newest m (spot o))) as [Hi|]; [|destruct (closed msg); eauto using has_subset].
      destruct Hlatest as [Hsub|Hsub]; apply (has_subset _ _ _ Hsub); [assumption|].
      rewrite has_inter, Hvalue. destruct (Hlast Hi) as [-> _]. eauto using latest_in_set.
    Qed.

    (** Having read a message, a view can read it again. *)
    Lemma read_again o later i msg v : v (At (spot o)) <= i -> offers o i msg -> reads (after_option o i msg v) later ->
      reads (after_option (with_past false o) i msg v) (Then o later).
    Proof.
      intros Hi Ho Hlater. exists i, msg. pose proof (carried_own m Hm _ _ _ (proj1 Ho)) as Hown.
      split; [|split; [assumption|]].
      - rewrite after_option_entry. cbn [with_past spot_handle acquiring]. rewrite stamped_here.
        cbn. destruct (acquiring o); lia.
      - revert Hlater. apply reads_at_most. pose proof (stamp_after_least o i) as Hleast.
        unfold after_option. fold (stamp_after o i). cbn [with_past spot_handle acquiring past]. auto 8 with views.
    Qed.

    Lemma lies_in_then w wanted o later : lies_in s (Then w wanted) (Then o later) =
      let seek := lies_in s (Then w wanted) later in
      if entails s o w &&& (acquiring o ||| negb (acquiring w) ||| is_done wanted) then
        if skips w wanted then (if past o then lies_in s wanted later else seek) else lies_in s wanted (Then o later)
      else seek.
    Proof. reflexivity. Qed.

    Lemma lies_in_reads wanted : forall had u v, lies_in s wanted had = true -> at_most_for wanted u v ->
      reads v had -> reads u wanted.
    Proof.
      induction wanted as [|shadow|w wanted IH]; intros had u v; [easy|..].
      - intros Hends Huv [Hdue Hlag]%(ends_behind_lags _ _ _ Hends). split; [assumption|].
        enough (u (On shadow) <= v (On shadow)) by lia. apply Huv. cbn. now destruct (shadow_eqb_spec shadow shadow).
      - intros Hlies Huv. induction had as [| |o had IHhad]; [easy..|]. intros (i & msg & Hi & Ho & Hlater).
        assert (Hseek : lies_in s (Then w wanted) had = true -> reads u (Then w wanted)).
        { intros Hrest. apply (IHhad Hrest). revert Hlater. apply reads_at_most, after_option_raises. }
        rewrite lies_in_then in Hlies. cbv zeta in Hlies.
        destruct (entails s o w &&& (acquiring o ||| negb (acquiring w) ||| is_done wanted)) eqn:Hmatch; [|auto].
        apply both in Hmatch as [Hentails Hacq]. destruct (entails_offers _ _ _ _ Hentails Ho) as [Hspot Hw].
        assert (Hu : u (At (spot w)) <= i).
        { rewrite <- Hi, Hspot. apply Huv. cbn. now rewrite same_eqb, Nat.eqb_refl. }
        pose proof (fun pst => at_most_for_step w wanted o i msg u v pst Hspot Huv Hacq) as Hstep.
        destruct (skips w wanted); [destruct (past o) eqn:Hpast; [|auto]|]; exists i, msg;
          repeat (split; [assumption|]).
        + apply (IH _ _ _ Hlies (Hstep true (fun H => H))). now rewrite <- Hpast.
        + apply (IH _ _ _ Hlies (Hstep false (fun H => H))). now apply read_again.
    Qed.

    Lemma follows_sound h wanted u had :
      follows s h wanted (u, had) = true -> has_list has m u had -> has_list has m h wanted.
    Proof.
      intros [[[Htracks Hviews]%above_sound Hbears]%both Hlies]%both. apply (lies_in_reads _ _ _ _ Hlies).
      intros k _. revert k.
      unfold starting at 1. destruct (tracks_seq_cst h); [|unfold starting; now rewrite Htracks].
      destruct wanted; try apply bottom_at_most. apply stamped_at_most. rewrite (starting_bears _ _ _ _ Hbears).
      apply Hviews.
    Qed.

    Lemma trimmed_list h l : has_list has m h (trimmed s [] l) -> has_list has m h l.
    Proof.
      intros Hl. apply trimmed_reads with []; [auto using view_up_to_newest, starting_points|].
      destruct (trimmed_first [] l) as [->|Hfirst]; [exact I|]. revert Hl.
      apply reads_at_most, starting_at_most; auto with views.
    Qed.

    Lemma unmet_suffice had wanted : has_lists m had -> has_lists m (unmet s had wanted) -> has_lists m wanted.
    Proof.
      intros Hhad. induction wanted as [|[h l] wanted IH]; [trivial|]. cbn [unmet].
      destruct (is_done _ ||| _) eqn:Hmet; [intros Hlater|intros [Hl Hlater]%has_lists_uncons];
        apply has_lists_cons; auto; apply trimmed_list; trivial.
      apply one_of in Hmet as [Hdone|([u k] & Hk%Hhad & Hfollows)%any_spec]; [|eauto using follows_sound].
      now destruct (trimmed s [] l).
    Qed.
  End Sets.

  (** * Cuts *)

  Lemma without_reads w l : forall v, (forall i msg, v (At (spot w)) <= i -> ~ offers w i msg) ->
    written_by w = Anyone -> reads v l -> reads v (without w l).
  Proof.
    induction l as [| |o l IH]; intros v Hnone Hanyone; [trivial..|]. intros (i & msg & Hi & Ho & Hl).
    apply IH in Hl; [|intros k other Hk; apply Hnone; rewrite <- Hk; apply after_option_raises|assumption].
    exists i, msg. destruct (same_spec (spot_handle o) (spot_handle w)) as [Hspot|]; [|auto].
    destruct Ho as (Hat & Hvalue & Hwho).
    repeat split; trivial. destruct (has (for_kind m w i msg) (content msg)) eqn:Hw.
    - rewrite Hspot in *. destruct (Hnone i msg Hi). repeat split; trivial. now rewrite Hanyone.
    - unfold for_kind in *. cbn. rewrite <- Hspot in Hw.
      destruct (i =? _), (closed msg); now rewrite has_minus, Hvalue, Hw.
  Qed.

  Lemma cut_reads_holds d h w : inside d -> written_by w = Anyone -> ~ has_list has m h (Then w Done) ->
    inside (cut_reads d h w).
  Proof.
    intros [Hs Hls] Hanyone Hcannot.
    assert (Hnone : forall i msg, held m h (At (spot w)) <= i -> ~ offers w i msg).
    { intros i msg Hi Ho. apply Hcannot. exists i, msg. split; [rewrite <- Hi; apply starting_below|easy]. }
    split.
    - apply cut_set_holds; [assumption|]. rewrite latest_entry. intros Hvalue.
      destruct (message_at m (spot w) (newest m (spot w))) as [msg|] eqn:Hat; [|now apply (newest_exists m Hm) in Hat].
      apply (Hnone (newest m (spot w)) msg); [auto using view_up_to_newest, held_points|].
      unfold Semantics.offers, for_kind. now rewrite Nat.eqb_refl, Hanyone, <- (last_value_at _ _ _ Hat).
    - intros u l ([u' k] & [= -> <-] & Hk%Hls)%in_map_iff. destruct (above u h &&& _) eqn:Hcuts; [|assumption].
      apply both in Hcuts as [[_ Hviews]%above_sound Hbears]. apply reads_at_most with (starting u (held m u) k).
      + apply starting_at_most; auto with views. destruct k as [| |o k]; trivial. cbn. now destruct (same _ _).
      + apply without_reads; trivial. intros i msg Hi. apply Hnone. rewrite <- Hi, (starting_bears _ _ _ _ Hbears).
        apply Hviews.
  Qed.

  Definition right_outcome (result : outcome) : Prop :=
    match result with Within => False | Outside => True | Cuts d => inside d | Waits g => ~ in_view_pattern q m g end.

  Lemma compare_lists_right d wanted : inside d -> ~ has_lists m wanted -> right_outcome (compare_lists d wanted).
  Proof.
    intros Hd Hnot. pose proof (fun ls => unmet_suffice _ (proj1 Hd) _ ls (proj2 Hd)) as Hsuffice.
    assert (Hunmet : ~ has_lists m (unmet (known_sets d) (known_lists d) wanted)) by auto. unfold compare_lists.
    destruct (unmet _ _ wanted) as [|[h l] later]; [exact (Hunmet (has_lists_nil m))|].
    assert (Hwaits : right_outcome (Waits (ViewPattern [] ((h, l) :: later)))) by now intros [_ Hall].
    destruct l as [| |w []]; trivial. destruct (written_by w) eqn:Hwho; trivial. cbn [is_anyone].
    specialize (Hsuffice later).
    destruct (unmet _ _ later) as [|next others]; [|intros [_ [Hl Hlater]%has_lists_uncons]; auto with views].
    assert (Hcut : inside (cut_reads d h w)) by (apply cut_reads_holds; auto 6 with views).
    destruct (is_void _) eqn:Hvoid; [exact (not_void _ Hcut Hvoid)|assumption].
  Qed.

  Lemma compare_with_right d g : inside d -> ~ in_view_pattern q m g -> right_outcome (compare_with d g).
  Proof.
    intros Hd Hnot. pose proof (unmet_sets_suffice _ _ _ (proj1 Hd)) as Hsuffice. unfold compare_with.
    assert (Hunmet : demands_hold (unmet_sets (known_sets d) (wanted_sets g)) -> ~ has_lists m (wanted_lists g)).
    { intros Hsets%Hsuffice Hlists. now apply Hnot. }
    destruct (unmet_sets _ (wanted_sets g)) as [|[k b] later]; [auto using compare_lists_right, demands_hold_nil|].
    rewrite demands_hold_cons in Hunmet. destruct (disjoint _ _); [exact I|]. specialize (Hsuffice later).
    destruct (unmet_sets _ later) as [|next others].
    - specialize (Hsuffice (demands_hold_nil _ _)).
      pose proof (unmet_suffice _ (proj1 Hd) _ (wanted_lists g) (proj2 Hd)) as Hlists.
      destruct (unmet _ _ _) as [|first ls]; [|intros [[Hb _]%demands_hold_cons Hls]; tauto].
      specialize (Hlists (has_lists_nil m)). split; [|apply Hd]. apply cut_set_holds; [apply Hd|tauto].
    - destruct (touches _ _); [|exact I]. intros [[Hb Hlater]%demands_hold_cons Hls]. tauto.
  Qed.

  (** * Going round *)

  Definition outside_all (gs : list view_pattern) : Prop := Forall (fun g => ~ in_view_pattern q m g) gs.

  Lemma round_sound gs : outside_all gs -> forall d changed waiting, inside d -> outside_all waiting ->
    match round d changed waiting gs with Some (d, _, waiting) => inside d /\ outside_all waiting | None => False end.
  Proof.
    induction 1 as [|g gs Hg _ IH]; intros d changed waiting Hd Hwaiting; [now split|]. cbn [round].
    pose proof (compare_with_right d g Hd Hg) as Hright. destruct (compare_with d g); [easy|apply IH; trivial..].
    now constructor.
  Qed.

  Lemma propagate_sound fuel : forall d gs, inside d -> outside_all gs -> propagate fuel d gs = true -> False.
  Proof.
    induction fuel as [|g fuel IH]; intros d gs Hd Hgs [Hvoid|Hround]%one_of; eauto using not_void; [easy|].
    pose proof (round_sound gs Hgs d false [] Hd (Forall_nil _)) as Hsound.
    destruct (round d false [] gs) as [[[d' changed] waiting]|]; [|assumption]. apply both in Hround as [_ Hround].
    revert Hround. rewrite <- rev_alt. apply IH; [|apply Forall_rev]; apply Hsound.
  Qed.

  Theorem view_cover_sound stale gs d :
    stale_within (fun x => stale (code x)) m -> inside d -> outside_all gs -> view_cover stale gs d = true -> False.
  Proof. intros Hstale [Hsets Hlists]. now apply propagate_sound, normalise_sound. Qed.
End State.
