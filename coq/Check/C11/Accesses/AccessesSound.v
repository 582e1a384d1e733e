(** Undoing an access misses nothing: one of the alternatives that [before_access] gives held before it. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph C11.
From Sracert.Check.Data Require Import Prelude PreludeFacts Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Semantics.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Predecessors Invariants Reads.
From Sracert.Check.C11.Accesses Require Import Accesses Ways.
Import ListNotations.
Local Open Scope lazy_bool_scope.

Lemma exit_tracks t o h : exit t o = Some h -> tracks_seq_cst h = true.
Proof. destruct o; now intros [= <-]. Qed.

Section Move.
  Variables (m : memory N) (a : move) (p : place) (i : nat) (anchor : message N) (j : nat).
  Notation t := (mover a).
  Notation x := (target a).
  Notation o := (strength a).
  Hypotheses (Hm : sound_memory m) (Hanchor : anchored_at m a p i anchor).
  Hypothesis Hstamp : if stores a then has_room m x i anchor j else j = i.
  Hypothesis Hcur : held m (Cur t) (At x) <= i.
  Hypothesis Hreach : forall h, exit t o = Some h -> held m h (At x) <= i.
  Hypothesis Hexit : forall h, exit_port a = Some h -> exit t o = Some h.
  Hypothesis Hentry : forall h, entry_port a = Some h -> stores a = true /\ entry_holder t o = Some h.
  Hypothesis Hsuspects : stores a = false -> exists who, In who (force (suspects a)) /\ allows who (writer anchor).

  (** The messages after the access; lists do not look at the views of a memory. *)
  Let m' := if stores a then written m t x o (loads a) true i anchor j (new_value a) else m.
  Notation moved := (moved m t x o (loads a) (stores a) i anchor j).
  Notation views_after := (views_after m t x o (loads a) (stores a) i anchor j).
  Notation leaving := (leaving m t x o (stores a) i j).

  (** A holder's view between the two stages. *)
  Let midway (h : holder) : view := join (held m h) (moved h).

  Lemma end_at_end : is_end p = true -> at_end m x i = true.
  Proof. destruct Hanchor as [_ _ Hplace _]. destruct p; try easy. intros _. now apply Nat.eqb_eq. Qed.

  Lemma store_at_end : stores a = true -> at_end m x i = is_end p.
  Proof.
    clear - Hanchor. destruct Hanchor as [_ _ Hplace _]. intros Hstores.
    destruct p; [now apply Nat.eqb_eq|now apply Nat.eqb_neq|congruence].
  Qed.

  (** * Heads *)

  Definition past_anchor (acquiring : bool) (v : view) : view :=
    join (join v (when acquiring (carried anchor))) (stamped x (if inserts a p then 1 + i else i)).

  Lemma anchor_stamp_at_most : at_most (stamped x (if inserts a p then 1 + i else i)) (stamped x j).
  Proof.
    apply stamped_rises. unfold inserts. destruct (stores a); [|now rewrite Hstamp].
    destruct Hstamp as (_ & Hij & _). destruct (negb _); lia.
  Qed.

  Lemma headed h acq who v l : held m h (At x) <= i -> allows who (writer anchor) ->
    tracks_seq_cst h = true \/ at_most (held m h) v -> reads has m (past_anchor acq v) l ->
    has_list has m h (Then (anchor_option a p acq (inserts a p) who) l).
  Proof.
    intros Hh Hwho Hv Hl. destruct (anchor_option_fields a p acq (inserts a p) who) as (Hspot & Hacq & Hpast).
    exists i, anchor. rewrite Hspot. split; [rewrite <- Hh; apply starting_below|]. split; [now apply anchor_offered|].
    revert Hl. apply reads_at_most. unfold after_option, past_anchor, starting. rewrite Hspot, Hacq, Hpast.
    apply join_at_most; [apply join_at_most|]; auto with views. destruct (tracks_seq_cst h).
    - apply at_most_right, stamped_rises. destruct (inserts a p); lia.
    - destruct Hv as [[=]|Hv]. auto with views.
  Qed.

  Definition good_head (entry : head) : Prop := reads has m (past_anchor (fst entry) (held m (Cur t))) (snd entry).
  Definition good_part (part : lists * list head) : Prop := has_lists m (fst part) /\ Forall good_head (snd part).

  Lemma combine_good b c : good_part b -> good_part c -> good_part (combine_parts b c).
  Proof. intros [] []. split; [now apply has_lists_app|now apply Forall_app]. Qed.

  Lemma no_part_good : good_part ([], []).
  Proof. split; [apply has_lists_nil|constructor]. Qed.

  Lemma taken_when : taken o (loads a) anchor = when (takes_view a) (carried anchor).
  Proof. reflexivity. Qed.

  Lemma own_head_good h l : (tracks_seq_cst h = false -> reads has m (midway h) l) -> Forall good_head (own_head a h l).
  Proof.
    pose proof anchor_stamp_at_most as Hat. pose proof (cur_at_most_acq m Hm t) as Hacq. unfold own_head.
    destruct (holder_eqb_spec h (Cur t)) as [->|_]; [|destruct (holder_eqb_spec h (Acq t)) as [->|_]];
      intros Hl; repeat constructor; generalize (Hl eq_refl); apply reads_at_most, at_most_right;
      cbn [Machine.moved fst]; rewrite Nat.eqb_refl; unfold past_anchor, cur_after, acq_after; rewrite taken_when.
    - destruct (takes_view a), (is_acquire o); cbn [when]; auto 6 with views.
    - auto 6 with views.
  Qed.

  (** * One list *)

  Lemma with_joined_good h l :
    (forall u, tracks_seq_cst u = tracks_seq_cst h -> at_most (held m u) (midway h) -> has_list has m u l) ->
    has_lists m (with_joined a p h l).
  Proof.
    intros Hl. apply has_lists_cons; [apply Hl; unfold midway; auto with views|].
    destruct (is_end p) eqn:Hend; [apply end_at_end in Hend|apply has_lists_nil].
    destruct (is_port (entry_port a) h) eqn:Hport;
      [|destruct (is_port (exit_port a) h &&& is_seq_cst o &&& negb (stores a)) eqn:Hload; [|apply has_lists_nil]];
      (apply has_lists_cons; [|apply has_lists_nil]).
    - apply is_port_spec, Hentry in Hport as [Hstores Hh]. unfold midway in Hl. rewrite Hstores in Hl.
      destruct o; try discriminate; injection Hh as <-; apply Hl; trivial; cbn; rewrite Nat.eqb_refl;
        unfold seq_after, entering; rewrite Hend; cbn; auto with views.
    - apply both in Hload as [[Hh%is_port_spec%Hexit Hseq]%both Hstores%negb_true_iff]. unfold exit in Hh.
      rewrite Hseq in Hh. injection Hh as <-. apply Hl; trivial. unfold midway. cbn. rewrite Nat.eqb_refl.
      unfold seq_after, entering. rewrite Hseq, Hstores, Hend. cbn. auto with views.
  Qed.

  Lemma before_read_good h l : listed m h (midway h) l -> good_part (before_read a p h l).
  Proof.
    intros Hl. split; cbn [before_read fst snd].
    - destruct (holder_eqb h (Cur t)); [apply has_lists_nil|]. apply with_joined_good. intros u Htracks Hu.
      now apply listed_at_most with h (midway h).
    - apply own_head_good. intros Htracks. unfold listed, starting in Hl. now rewrite Htracks in Hl.
  Qed.

  Lemma from_source_good l : reads has m (released m t x o (loads a) anchor j) l -> good_part (from_source a p l).
  Proof.
    pose proof anchor_stamp_at_most as Hat. unfold from_source, released, cur_after. rewrite taken_when. intros Hl.
    destruct (is_done l); [|destruct (is_release o); [|destruct (is_atomic o)]]; try apply no_part_good.
    - split; [apply has_lists_nil|repeat constructor]. revert Hl. apply reads_at_most. unfold past_anchor.
      auto 8 with views.
    - split; [apply has_lists_cons; [|apply has_lists_nil]|constructor].
      apply headed with (held m (Rel t)); [rewrite <- Hcur; apply Hm|exact I|auto with views|].
      revert Hl. apply reads_at_most. unfold past_anchor. cbn [when]. auto 6 with views.
  Qed.

  Lemma carried_to_new h l : carried_along a h l = true ->
    j <= starting h (midway h) l (At x) /\ (h = Seq t -> held m h (At x) <= i).
  Proof.
    intros [Hh Hbears]%both. rewrite (starting_bears _ _ _ _ Hbears).
    enough (at_most (stamped x j) (moved h) /\ (h = Seq t -> held m h (At x) <= i)) as [Hnew Hseq].
    { split; [|assumption]. rewrite <- (stamped_here x j) at 1. now apply at_most_right. }
    apply one_of in Hh as [[Hh|Hh]%one_of|[-> Hh]%is_port_spec%Hentry].
    1, 2: apply (reflect_iff _ _ (holder_eqb_spec _ _)) in Hh as ->; split; [|easy]; cbn; rewrite Nat.eqb_refl;
      unfold cur_after, acq_after; auto with views.
    destruct o; try discriminate; injection Hh as <-; (split; [|auto; easy]); cbn; rewrite Nat.eqb_refl;
      unfold seq_after, entering; cbn; auto with views.
  Qed.

  Lemma from_anchor_good h l rest : carried_along a h l = true -> reads has m (starting h (midway h) l) rest ->
    good_part (from_anchor a p h rest).
  Proof.
    intros [Hnew Hseq]%carried_to_new Hrest. split; cbn [from_anchor fst snd].
    - destruct (holder_eqb_spec h (Seq t)) as [->|]; [|apply has_lists_nil].
      destruct (inserts a p) eqn:Hinserts; [rewrite <- Hinserts|]; auto with views.
      apply has_lists_cons; [|apply has_lists_nil]. apply headed with bottom; auto; [exact I|].
      revert Hrest. apply reads_at_most, join_at_most; [cbn [when]; auto with views|].
      eauto using at_most_trans, anchor_stamp_at_most, stamped_at_most.
    - apply own_head_good. intros Htracks. unfold starting in Hrest. now rewrite Htracks in Hrest.
  Qed.

  Lemma before_write_good h l : stores a = true -> listed m' h (midway h) l ->
    exists part, In part (before_write a p h l) /\ good_part part.
  Proof.
    intros Hstores Hl. pose proof Hstamp as Hroom. unfold m' in Hl. rewrite Hstores in Hl, Hroom.
    assert (Hcommon : forall w, explains m a i anchor j (starting h (midway h) l) l w ->
      good_part (combine_parts (with_joined a p h (replaced w), []) (from_source a p (tail w)))).
    { intros w Hw. apply combine_good; [split; [|constructor]|apply from_source_good, Hw].
      apply with_joined_good. intros u. eapply replaced_listed; eassumption. }
    unfold before_write. destruct (carried_along a h l) eqn:Hcarried.
    - apply (ways_from_new_complete m a p i anchor j) in Hl as (w & Hin & Hw & Hrest); trivial;
        [|now apply carried_to_new].
      eexists. split; [exact (in_map _ _ _ Hin)|]. apply combine_good; eauto using from_anchor_good.
    - apply (ways_complete m a p i anchor j) in Hl as (w & Hin & Hw); trivial.
      eexists. split; [exact (in_map _ _ _ Hin)|now apply Hcommon].
  Qed.

  (** * All lists *)

  Definition hold (views : holder -> view) (ls : lists) : Prop := forall h l, In (h, l) ls -> listed m' h (views h) l.

  Lemma before_each_good ls : hold midway ls -> exists part, In part (before_each a p ls) /\ good_part part.
  Proof.
    induction ls as [|[h l] ls IH]; intros Hls; [eexists; split; [now left|apply no_part_good]|].
    destruct IH as (others & Hothers & Hgood); [intros u k Hin; apply Hls; now right|].
    specialize (Hls h l (in_eq _ _)). cbn [before_each].
    enough (exists part, In part (if stores a then before_write a p h l else [before_read a p h l]) /\ good_part part)
      as (part & Hin & Hpart).
    { exists (combine_parts part others). rewrite in_flat_map. eauto 6 using in_map, combine_good. }
    pose proof (before_write_good h l) as Hwrite. pose proof (before_read_good h l) as Hread.
    unfold m' in *. destruct (stores a); eauto using in_eq.
  Qed.

  Lemma writers_for_complete heads : exists who, In who (writers_for a p heads) /\ allows who (writer anchor).
  Proof.
    assert (Hanyone : exists who, In who [Anyone] /\ allows who (writer anchor)) by (exists Anyone; cbn; auto).
    unfold writers_for. destruct heads as [|b [|c heads]]; trivial.
    destruct (stores a); trivial. destruct (negb false &&& negb (is_end p) &&& any fst (b :: c :: heads)); auto.
  Qed.

  Definition is_anchored (h : holder) : Prop := tracks_seq_cst h = true /\ held m h (At x) <= i.

  Lemma with_heads_good anchored part : Forall is_anchored anchored -> good_part part ->
    exists ls, In ls (with_heads a p anchored part) /\ has_lists m ls.
  Proof.
    intros Hanchored [Hlists Hheads]. unfold with_heads. set (heads := match snd part with [] => _ | _ => _ end).
    assert (Hgood : Forall good_head heads) by (unfold heads; destruct (snd part); [repeat constructor|assumption]).
    destruct (writers_for_complete heads) as (who & Hin & Hwho). rewrite Forall_forall in Hanchored, Hgood.
    eexists. split; [exact (in_map _ _ _ Hin)|]. apply has_lists_app; [|assumption].
    intros h l ([acq later] & Hhead%Hgood & (u & [= -> <-] & Hh)%in_map_iff)%in_flat_map.
    apply headed with (held m (Cur t)); trivial; destruct Hh as [<-|[]%Hanchored]; auto with views.
  Qed.

  (** * The seq_cst order *)

  Lemma moved_raises h : holder_eqb h (Newest x) &&& stores a &&& is_end p = false -> at_most (held m h) (moved h).
  Proof.
    pose proof store_at_end as Hend. clear - Hend. destruct h as [u|u|u| |u|u|u|y|y]; cbn; auto with views.
    1-3: destruct (Nat.eqb_spec u t) as [->|]; unfold cur_after, acq_after, seq_after; auto with views.
    destruct (y =? x), (stores a); cbn; auto with views. rewrite Hend by reflexivity. intros ->. apply at_most_refl.
  Qed.

  Lemma views_after_raises h : holder_eqb h (Newest x) &&& stores a &&& is_end p = false ->
    at_most (midway h) (views_after h).
  Proof. intros Hh%moved_raises. unfold midway, Machine.views_after. auto with views. Qed.

  Lemma exit_listed e h l : exit_port a = Some e -> tracks_seq_cst h = true -> at_most leaving (views_after h) ->
    listed m' h (views_after h) l -> listed m' e (midway e) l.
  Proof.
    intros He%Hexit Htracks Hleaving. apply listed_at_most; [|refine (at_most_trans _ _ _ _ Hleaving)];
      unfold midway; destruct o; try discriminate; injection He as <-; auto; cbn; rewrite ?Nat.eqb_refl;
      unfold seq_after; auto with views.
  Qed.

  Lemma before_leaving_holds ls : hold views_after ls -> hold midway (flat_map (before_leaving a p) ls).
  Proof.
    intros Hls u k ([h l] & Hl%Hls & Hin)%in_flat_map.
    assert (Hgive : tracks_seq_cst h = true -> at_most leaving (views_after h) -> In (u, k) (give (exit_port a) l) ->
                    listed m' u (midway u) k).
    { intros Htracks Hleaving. pose proof exit_listed as Hexits. destruct (exit_port a); [|easy].
      intros [[= <- <-]|[]]. eauto. }
    unfold before_leaving in Hin. destruct (holder_eqb h (Newest x) &&& stores a &&& is_end p) eqn:Hreset.
    - apply both in Hreset as [[Hh Hstores]%both Hend%end_at_end].
      destruct (holder_eqb_spec h (Newest x)) as [->|]; [|easy].
      destruct (is_seq_cst o) eqn:Hseq; [|easy]. apply Hgive; trivial. apply at_most_left.
      unfold Machine.leaving. cbn. rewrite Nat.eqb_refl, Hstores, Hend, Hseq. apply at_most_refl.
    - destruct Hin as [[= <- <-]|Hin]; [revert Hl; now apply listed_at_most, views_after_raises|].
      destruct (holder_eqb_spec h (Later x)) as [->|]; [|easy]. apply Hgive; trivial. apply at_most_right.
      unfold overtaken. cbn. rewrite Nat.eqb_refl. apply at_most_refl.
  Qed.

  Lemma rivals_track ls : Forall (fun h => tracks_seq_cst h = true) (rivals a ls).
  Proof.
    induction ls as [|[h l] ls IH]; [constructor|]. cbn [rivals].
    destruct (tracks_seq_cst h) eqn:Htracks; [destruct (negb _)|]; auto.
  Qed.

  Lemma anchored_or_overtaken h : is_end p = false -> tracks_seq_cst h = true ->
    is_anchored h \/ at_most leaving (views_after h).
  Proof.
    intros Hend Htracks. destruct (Nat.ltb_spec j (moved h (At x))) as [Hpast%Nat.ltb_lt|Hbehind]; [right|left].
    - apply at_most_right. unfold overtaken. rewrite Htracks, Hpast, orb_true_r. apply at_most_refl.
    - split; [assumption|]. assert (Hj : held m h (At x) <= j).
      { rewrite <- Hbehind at 1. apply moved_raises. rewrite Hend. now destruct (holder_eqb h _), (stores a). }
      destruct (stores a); [|lia]. destruct (before_or_beyond m x i anchor j Hstamp _ (held_points m Hm h x)); lia.
  Qed.

  Definition good_case (case : lists * list holder) : Prop := hold midway (fst case) /\ Forall is_anchored (snd case).

  Lemma overtakings_complete e ls hs : exit_port a = Some e -> is_end p = false -> hold views_after ls ->
    Forall (fun h => tracks_seq_cst h = true) hs -> exists case, In case (overtakings e ls hs) /\ good_case case.
  Proof.
    intros He Hend Hls. induction 1 as [|h hs Htracks _ ([more anchored] & Hin & Hmore & Hanchored)]; cbn [overtakings].
    - eexists. split; [now left|]. split; [easy|]. apply Hexit in He. repeat constructor; eauto using exit_tracks.
    - destruct (anchored_or_overtaken h Hend Htracks) as [Hh|Hleaving]; eexists; rewrite in_flat_map.
      + split; [eexists; split; [exact Hin|now left]|]. split; cbn; auto.
      + split; [eexists; split; [exact Hin|right; now left]|]. split; [|assumption].
        intros u k [([h' l] & Hl%Hls & Hjoined)%in_flat_map|Hold]%in_app_or; [|auto].
        destruct (holder_eqb_spec h' h) as [->|]; [|easy]. destruct Hjoined as [[= <- <-]|[]]. eauto using exit_listed.
  Qed.

  Lemma order_cases_complete ls : hold views_after ls -> exists case, In case (order_cases a p ls) /\ good_case case.
  Proof.
    intros Hls. assert (Hnone : exists case, In case [([], [])] /\ good_case case).
    { eexists. split; [now left|]. split; [easy|constructor]. }
    pose proof (fun e => overtakings_complete e ls (rivals a ls)) as Hcases. unfold order_cases.
    destruct (exit_port a); [destruct (is_end p)|]; auto using rivals_track.
  Qed.

  Theorem before_access_complete ls : hold views_after ls ->
    exists ls', In ls' (before_access a p ls) /\ has_lists m ls'.
  Proof.
    intros Hls. destruct (order_cases_complete ls Hls) as ([more anchored] & Hcase & Hmore & Hanchored).
    destruct (before_each_good (more ++ flat_map (before_leaving a p) ls)) as (part & Hpart & Hgood).
    { intros h l [Hin|Hin]%in_app_or; [now apply Hmore|now apply (before_leaving_holds ls)]. }
    destruct (with_heads_good anchored part Hanchored Hgood) as (ls' & Hin & Hls'). exists ls'. split; [|assumption].
    apply in_flat_map. eexists. split; [exact Hcase|]. apply in_flat_map. eauto.
  Qed.
End Move.
