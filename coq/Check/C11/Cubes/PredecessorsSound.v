(** The predecessors of a region miss nothing: a step into it starts in it or in one of them. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph C11.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps Sets SetsFacts Handles HandlesFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Regions PredecessorsLists.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Cover Predecessors.
From Sracert.Check.C11.Cubes Require Import Invariants Reads Runs.
From Sracert.Check.C11.Accesses Require Import Accesses Ways AccessesSound.
Import ListNotations.
Local Open Scope lazy_bool_scope.

Lemma none_spec {A} (f : A -> bool) l a : any f l = false -> In a l -> f a = false.
Proof. rewrite <- !not_true_iff_false, any_spec. eauto. Qed.

Lemma kept_only_holds T m ls : has_lists m ls -> has_lists m (kept_only T ls).
Proof. intros Hls h l [Hin _]%filter_In. auto. Qed.

Lemma reads_options m l : forall v w, (forall x, w (At x) <= v (At x)) -> reads has m v l ->
  reads has m w (options_only l).
Proof.
  induction l as [| |o l IH]; intros v w Hw; [easy..|]. intros (i & msg & Hi & Ho & Hl). exists i, msg.
  split; [now rewrite Hw|]. split; [assumption|]. revert Hl. apply IH. intros x. rewrite !after_option_entry.
  specialize (Hw x). lia.
Qed.

(** * Fences *)

Lemma copied_from_at_most (m : memory N) t o h :
  tracks_seq_cst (copied_from t o h) = tracks_seq_cst h /\
  at_most (held (fence m t o) (copied_from t o h)) (held (fence m t o) h).
Proof.
  unfold copied_from. destruct (holder_eqb_spec h (Rel t)) as [->|_].
  - destruct o; cbn; rewrite ?Nat.eqb_refl; cbn; rewrite ?Nat.eqb_refl; auto with views.
  - replace (if is_release o &&& false then Cur t else h) with h by now destruct (is_release o).
    destruct (holder_eqb_spec h (Cur t)) as [->|_], (is_acquire o) eqn:Hacquire; auto with views.
    cbn. rewrite Nat.eqb_refl, Hacquire. auto with views.
Qed.

Lemma before_fence_holds T m t o ls : sound_memory m -> has_lists (fence m t o) ls ->
  has_lists m (before_fence T t o ls).
Proof.
  intros Hm Hls u k ([h0 l] & Hl%Hls%reads_holding & Hin)%in_flat_map. revert u k Hin.
  destruct (copied_from_at_most m t o h0) as [Htracks Hviews]. apply (listed_at_most m _ _ _ _ _ Htracks Hviews) in Hl.
  clear Htracks Hviews. cbv zeta. generalize dependent (copied_from t o h0). intros h Hl.
  assert (Hbelow : forall u, tracks_seq_cst u = tracks_seq_cst h -> at_most (held m u) (held (fence m t o) h) ->
    has_list has m u l).
  { intros u Htracks Hu. exact (listed_at_most _ _ _ _ _ _ Htracks Hu Hl). }
  assert (Hsame : has_list has m h l) by auto using fence_raises.
  destruct (is_seq_cst o) eqn:Hseq; [|apply has_lists_cons; auto with views]. destruct o; try discriminate.
  unfold before_seq_cst_fence. destruct (holder_eqb_spec h (Acq t)) as [->|_];
    [|destruct (holder_eqb_spec h Global) as [->|_]; [|destruct (any _ _ &&& _) eqn:Hmixed]];
    repeat apply has_lists_cons; auto using has_lists_nil.
  1: apply Hbelow; cbn; rewrite ?Nat.eqb_refl; auto with views.
  1: revert Hl; apply reads_options; intros x; apply Nat.le_max_l.
  all: apply both in Hmixed as [(u & Hu & Heq)%any_spec _]; destruct (holder_eqb_spec h u) as [->|]; [|easy];
    destruct Hu as [<-|[<-|[<-|[]]]]; apply Hbelow; cbn; rewrite ?Nat.eqb_refl; cbn; auto with views.
Qed.

(** * Ticks *)

Lemma ends_behind_last s l : last_shadow l = Some s -> ends_behind s l = true.
Proof. induction l as [|s'|o l IH]; [easy| |assumption]. intros [= ->]. cbn. now destruct (shadow_eqb_spec s s). Qed.

Lemma reads_untick m t s l : ends_behind s l = false -> forall v, reads has (tick m t s) v l -> reads has m v l.
Proof.
  induction l as [|s'|o l IH]; intros Hother v; [trivial|..].
  - unfold reads, lags. cbn in *. destruct (shadow_eqb_spec s' s), (shadow_eq_dec s' s); try easy.
    destruct (snd s); trivial. now intros [[_ Hdue]%andb_prop Hlag].
  - intros (i & msg & Hi & Ho & Hl%(IH Hother)). now exists i, msg.
Qed.

Lemma list_untick m t s h l : ends_behind s l = false -> has_list has (tick m t s) h l -> has_list has m h l.
Proof. intros Hother Hl%(reads_untick _ _ _ _ Hother). revert Hl. now apply listed_at_most, tick_raises. Qed.

Lemma before_tick_holds m t s h l : has_list has (tick m t s) h l ->
  exists l', before_tick t s (h, l) = Some (h, l') /\ has_list has m h l'.
Proof.
  intros Hl. unfold before_tick. destruct (ends_behind s l) eqn:Hends; [|eauto using list_untick].
  destruct (holder_eqb h (Cur t) ||| holder_eqb h (Acq t)) eqn:Hown.
  - exfalso. destruct (ends_behind_lags _ _ _ Hends _ Hl) as [_ Hlag].
    apply one_of in Hown as [Hh|Hh]; apply (reflect_iff _ _ (holder_eqb_spec _ _)) in Hh as ->;
      cbn in Hlag; rewrite Nat.eqb_refl in Hlag; unfold join, when, ticked in Hlag;
      destruct (shadow_eq_dec s s); easy || lia.
  - eexists. split; [reflexivity|]. apply (list_untick m t s); [clear; now induction l|].
    revert Hl. apply reads_options. intros x. apply starting_at_most; auto with views. now destruct l.
Qed.

Lemma not_superseded (m m' : memory N) t s v l :
  due m' = due (tick m t s) -> reads has m' v l -> superseded s l = true -> False.
Proof.
  unfold superseded. intros Hsame Hl. destruct (last_shadow l) as [s'|] eqn:Hlast; [|easy].
  destruct (ends_behind_lags _ _ _ (ends_behind_last _ _ Hlast) _ Hl) as [Hdue _]. rewrite Hsame in Hdue. cbn in Hdue.
  destruct (shadow_eqb_spec s' s), (shadow_eq_dec s' s), (shadow_eqb_spec (fst s', PlainWrite) s) as [<-|]; try easy.
  cbn in Hdue. now rewrite Nat.eqb_refl in Hdue.
Qed.

Lemma all_before_tick m t s ls : has_lists (tick m t s) ls ->
  exists ls', all_some (before_tick t s) ls = Some ls' /\ has_lists m ls'.
Proof.
  induction ls as [|[h l] ls IH]; [now exists []|].
  intros [(l' & Hbefore & Hl')%before_tick_holds (ls' & Hall & Hls')%IH]%has_lists_uncons.
  cbn [all_some]. rewrite Hbefore, Hall. eauto with views.
Qed.

(** * Accesses *)

Lemma sets_hold_before q m m' s x :
  (forall y, y <> x -> last_value m' y = last_value m y) -> sets_hold q (snapshot m') s ->
  forall k, k <> latest_key (handle_of x) -> has (set_at s k) (entry q (snapshot m) k) = true.
Proof.
  intros Hothers Hs k Hk. specialize (Hs k). destruct k as [y| |]; trivial.
  change (has (set_at s y~1) (last_value m (decode y)) = true).
  rewrite <- Hothers; [exact Hs|]. intros <-. unfold latest_key in Hk. cbn in Hk. now rewrite code_decode in Hk.
Qed.

Section Access.
  Variables (T : view_tables) (m0 : memory N) (t : tid) (x : loc) (o : order) (reading writing : bool).
  Variables (old : set) (new : N) (i : nat) (anchor : message N) (j : nat).
  Let ticking := (x, role_of t writing o).
  Let m := tick m0 t ticking.
  Let m' := if writing then written m t x o reading true i anchor j new
            else holding m (views_after m t x o reading false i anchor j).
  Let a := Move t (handle_of x) o reading writing old new (port T x (exit t o))
                (if writing then port T x (entry_holder t o) else None) (delay (fun _ => suspects_of T x new)).
  Hypothesis Hm0 : sound_memory m0.
  Hypotheses (Hreach : in_reach m t x o i anchor (interleaved T)) (Hold : has old (content anchor) = true).
  Hypothesis Hstamp : if writing then has_room m x i anchor j else j = i /\ new = content anchor.

  Let Hm : sound_memory m := tick_sound m0 t ticking Hm0.

  Lemma some_place : exists p, In p (places_of T a) /\ anchored_at m a p i anchor.
  Proof.
    destruct Hreach as (Hat & _ & _ & Hlatest).
    enough (exists p, In p (places_of T a) /\
      match p with AtEnd => i = newest m x | Inside => i <> newest m x | Anywhere => writing = false end) as
        (p & Hin & Hp).
    { exists p. split; [assumption|]. split; trivial. cbn. intros Hwriting. rewrite Hwriting in Hstamp. apply Hstamp. }
    unfold places_of. cbn [a strength stores exit_port].
    destruct (interleaved T ||| _) eqn:Hend; [exists AtEnd; auto using in_eq|].
    destruct writing; [|destruct (port T x _); [|exists Anywhere; auto using in_eq]];
      (destruct (Nat.eq_dec i (newest m x)); [exists AtEnd|exists Inside]); auto using in_eq, in_cons.
  Qed.

  Lemma last_values p : anchored_at m a p i anchor ->
    (forall y, y <> x -> last_value m' y = last_value m0 y) /\
    if is_end p then last_value m' x = new /\ last_value m0 x = content anchor else last_value m' x = last_value m0 x.
  Proof.
    intros Hanchor. pose proof (stamps_ordered m a p i anchor j Hm) as Hordered. pose proof Hanchor as [Hat _ Hplace _].
    cbn [a stores target_handle handle_of unary] in *. change (last_value m0) with (last_value m).
    unfold m'. destruct writing.
    - destruct Hordered as [Hij Hend]; trivial. unfold last_value. cbn [written message_at newest].
      split; [now intros y ->%Nat.eqb_neq|]. rewrite Nat.eqb_refl. destruct (is_end p).
      + now rewrite <- Hend, Nat.max_l, Nat.eqb_refl, Hat by lia.
      + now rewrite Nat.max_r, !(proj2 (Nat.eqb_neq _ _)) by lia.
    - split; [reflexivity|]. destruct p; try reflexivity. destruct Hstamp as [_ ->]. rewrite Hplace in Hat.
      split; exact (last_value_at m _ _ Hat).
  Qed.

  Lemma port_wanted wanted h : port T x wanted = Some h -> wanted = Some h.
  Proof. unfold port. destruct wanted as [u|]; [destruct (keeps T (Later x)), (keeps T u)|]; easy. Qed.

  Lemma suspects_complete : all_accounted T m0 ->
    exists who, In who (suspects_of T x (content anchor)) /\ allows who (writer anchor).
  Proof.
    intros Haccounted. unfold suspects_of. destruct (filter _ _) as [|b [|c others]]; [exists Anyone; cbn; auto..|].
    exact (possible_writers_complete _ _ _ (Haccounted _ _ _ (proj1 Hreach))).
  Qed.

  Lemma lists_after ls : has_lists m' ls -> hold m a i anchor j (views_after m t x o reading writing i anchor j) ls.
  Proof.
    intros Hls h l Hl%Hls. unfold m' in Hl. cbn [a stores].
    destruct writing; [exact Hl|exact (reads_holding _ _ _ _ Hl)].
  Qed.

  Lemma before_move_complete q c : all_accounted T m0 -> in_view_region q m' c ->
    exists d, In d (before T t (moves T t x o reading writing old new) c) /\ in_view_region q m0 d.
  Proof.
    intros Haccounted [Hsets Hlists]. cbn [before moves]. fold ticking a.
    destruct (any (fun entry => superseded ticking (snd entry)) (known_lists c)) eqn:Hsuperseded.
    { apply any_spec in Hsuperseded as ([h l] & Hl%Hlists & Hsuperseded). exfalso. revert Hl Hsuperseded.
      apply (not_superseded m0 m' t). unfold m'. now destruct writing. }
    apply lists_after in Hlists. destruct some_place as (p & Hp & Hanchor).
    destruct (before_access_complete m a p i anchor j Hm Hanchor) with (ls := known_lists c) as (ls & Hin & Hls);
      cbn [a stores entry_port]; trivial.
    - destruct writing; apply Hstamp.
    - exact (proj1 (proj2 Hreach)).
    - exact (proj1 (proj2 (proj2 Hreach))).
    - apply port_wanted.
    - destruct writing; [auto using port_wanted|easy].
    - intros Hloads. rewrite Hloads in Hstamp. destruct Hstamp as [_ Hnew]. cbn. rewrite Hnew.
      now apply suspects_complete.
    - apply (kept_only_holds T), all_before_tick in Hls as (ls' & Hall & Hls').
      destruct (last_values p Hanchor) as [Hothers Hlast].
      pose proof (sets_hold_before q m0 m' _ x Hothers Hsets) as Hkept.
      pose proof (latest_in_set _ _ _ (handle_of x) Hsets) as Hlatest. cbn [handle_of unary] in Hlatest.
      exists (ViewRegion (if is_end p then replace (known_sets c) (latest_key (handle_of x)) old else known_sets c) ls').
      split.
      + apply in_flat_map. exists p. split; [exact Hp|]. unfold before_move.
        cbn [a target_handle handle_of unary new_value mover old_values].
        replace (is_end p &&& _) with false
          by (destruct (is_end p); [destruct Hlast as [Hnew _]; now rewrite <- Hnew, Hlatest|easy]).
        apply in_flat_map. exists ls. rewrite Hall. auto using in_eq.
      + split; [|assumption]. intros k. cbn [known_sets].
        destruct (is_end p); [rewrite set_at_replace|];
          destruct (Pos.eqb_spec k (latest_key (handle_of x))) as [->|]; auto;
          rewrite latest_entry; cbn [handle_of unary]; [now destruct Hlast as [_ ->]|now rewrite <- Hlast].
  Qed.

  Lemma undisturbed_move q c : disturbs (moves T t x o reading writing old new) c = false ->
    in_view_region q m' c -> in_view_region q m0 c.
  Proof.
    intros [Hfree Hquiet]%orb_false_elim [Hsets Hlists%lists_after]. destruct some_place as (p & _ & Hanchor).
    cbn [stores target_handle handle_of unary] in Hfree, Hquiet. split.
    - destruct (last_values p Hanchor) as [Hothers _]. intros k.
      destruct (Pos.eq_dec k (latest_key (handle_of x))) as [->|]; [|eauto using sets_hold_before].
      destruct writing; [now apply has_is_everything, negb_false_iff|apply Hsets].
    - intros h l Hin. pose proof (none_spec _ _ _ Hquiet Hin) as [Hapart Hother]%orb_false_elim.
      apply (list_untick m0 t ticking _ _ Hother). apply Hlists in Hin. cbn [a stores] in Hin.
      apply listed_at_most with h (views_after m t x o reading writing i anchor j h); trivial.
      + apply at_most_left, (moved_raises m a p i anchor j Hanchor). cbn [a stores target_handle handle_of unary].
        now destruct writing, (holder_eqb h (Newest x)).
      + destruct writing; [|exact Hin]. apply orb_false_elim in Hapart as [_ Hapart].
        revert Hin. apply (reads_apart m a p i anchor j); auto.
  Qed.

  Lemma move_undone q c : all_accounted T m0 -> in_view_region q m' c ->
    (exists d, In d (before T t (moves T t x o reading writing old new) c) /\ in_view_region q m0 d) /\
    (disturbs (moves T t x o reading writing old new) c = false -> in_view_region q m0 c).
  Proof. auto using before_move_complete, undisturbed_move. Qed.
End Access.

(** * Steps *)

Theorem step_undone T q m t op m' c : sound_memory m -> all_accounted T m ->
  memory_step (interleaved T) m t op m' -> in_view_region q m' c ->
  (exists d, In d (before T t (effect_of T t op) c) /\ in_view_region q m d) /\
  (disturbs (effect_of T t op) c = false -> in_view_region q m c).
Proof.
  intros Hm Haccounted [|o|op' s after Hshadow Haccess].
  - intros Hin. split; [exists c; split; [now left|]|]; trivial.
  - intros [Hsets Hlists]. split.
    + eexists. split; [now left|]. split; [exact Hsets|]. now apply kept_only_holds, before_fence_holds.
    + intros _. split; [exact Hsets|]. intros h l Hl%Hlists%reads_holding. revert Hl.
      now apply listed_at_most, fence_raises.
  - destruct Haccess as [x o i anchor Hreach|x v o i anchor j Hreach Hroom|x v o i anchor j Hreach Hroom];
      injection Hshadow as <-; cbn [effect_of].
    + apply (move_undone T m t x o true false _ _ i anchor i); auto. apply has_single.
    + now apply (move_undone T m t x o false true _ _ i anchor j).
    + apply (move_undone T m t x o true true _ _ i anchor j); auto. apply has_single.
Qed.

(** The step of [t] has changed the memory, and not yet its state. *)
Lemma before_control q m t s' c from :
  in_view_region (fun u => if u =? t then s' else q u) m c -> has from (q t) = true ->
  in_view_region q m (ViewRegion (replace (known_sets c) (xO (code t)) from) (known_lists c)).
Proof.
  intros [Hsets Hlists] Hfrom. split; [|assumption]. intros k. specialize (Hsets k). cbn [known_sets].
  rewrite set_at_replace.
  destruct (Pos.eqb_spec k (xO (code t))) as [->|Hother]; [cbn; now rewrite decode_code|]. destruct k as [|u|]; trivial.
  cbn in Hsets. destruct (Nat.eqb_spec (decode u) t) as [<-|]; [now rewrite code_decode in Hother|assumption].
Qed.

Theorem all_predecessors_sound T test c q m t op s' m' : sound_memory m -> all_accounted T m ->
  all (all_predecessors T test c) (view_rules_of T) = true ->
  view_edge T t (q t) op s' -> memory_step (interleaved T) m t op m' ->
  in_view_region (fun u => if u =? t then s' else q u) m' c ->
  in_view_region q m c \/ exists d, test d = true /\ in_view_region q m d.
Proof.
  intros Hm Haccounted Hall (edges & Hgroup & Hedge) Hstep Hin. rewrite all_spec in Hall.
  specialize (Hall _ (in_map _ _ _ (in_numbered _ _ _ Hgroup))). cbn [all_predecessors] in Hall.
  rewrite all_spec in Hall.
  specialize (Hall _ (in_map _ _ _ Hgroup)). cbn [view_rule_of fst snd] in Hall.
  set (own := set_at (known_sets c) (xO (code t))) in Hall. set (fan := fan_of _ _) in Hall.
  assert (Hsource : has (sources fan own) (q t) = true).
  { eapply has_sources; [exact (in_map _ _ _ Hedge)|apply has_single|].
    generalize (proj1 Hin (xO (code t))). cbn. now rewrite decode_code, Nat.eqb_refl. }
  destruct (has (view_entries c own fan (effect_of T t op)) (q t)) eqn:Hfrom; [right|left].
  - apply one_of in Hall as [Hnone|Hall]; [now destruct (view_entries _ _ _ _)|]. rewrite all_spec in Hall.
    destruct (step_undone T q m t op m' _ Hm Haccounted Hstep (before_control _ _ _ _ _ _ Hin Hfrom))
      as [(d & Hd & Hin') _].
    eauto.
  - unfold view_entries in Hfrom. destruct (disturbs _ c) eqn:Hdisturbs; [congruence|].
    assert (Hown : has own (q t) = true).
    { destruct (is_everything own) eqn:Hwhole; [now apply has_is_everything|].
      rewrite has_minus, Hsource in Hfrom. now apply negb_false_iff. }
    apply (step_undone T q m t op m' c Hm Haccounted Hstep); [|assumption].
    destruct (before_control _ _ _ _ _ _ Hin Hown) as [Hsets Hlists].
    split; [|assumption]. intros k. specialize (Hsets k). cbn [known_sets] in Hsets. rewrite set_at_replace in Hsets.
    destruct (Pos.eqb_spec k (xO (code t))); now subst.
Qed.
