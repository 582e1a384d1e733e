(** A state that is about to race lies in one of the goals for races. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph Program Reachable C11.
From Sracert.Check.Data Require Import Prelude PreludeFacts HashingFacts Unary.
From Sracert.Check.Threads Require Import Step StepFacts SettleFacts.
From Sracert.Check.Tables Require Import Edges EdgesFacts.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11 Require Import Images.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Invariants Runs.
From Sracert.Check.C11.Tables Require Import Labels Goals GoalsFacts Simulation.
Import ListNotations.

(** * Which shadows a thread can be behind on *)

Definition sees_own (m : memory N) : Prop :=
  forall t s, belongs_to t (snd s) = true -> ticks m s <= held m (Cur t) (On s).

Lemma step_sees_own interleaved m t op m' : sound_memory m -> sees_own m -> memory_step interleaved m t op m' ->
  sees_own m'.
Proof.
  intros Hm Hown [|o|op' ticked next Hshadow Haccess] u s Hs; specialize (Hown u s Hs); [assumption| |].
  { exact (Nat.le_trans _ _ _ Hown (fence_raises _ _ _ _ Hm _)). }
  assert (Htick : ticks (tick m t ticked) s <= held (tick m t ticked) (Cur u) (On s)).
  { cbn [tick ticks held]. unfold join. destruct (shadow_eq_dec s ticked) as [->|]; [|lia].
    replace (u =? t) with true; [cbn; destruct (shadow_eq_dec ticked ticked); [lia|easy]|].
    rewrite Nat.eqb_sym. now destruct op' as [| |x v []|x v []|x v new []]; try easy; injection Hshadow as <-. }
  destruct Haccess; cbn [holding written ticks held]; unfold views_after, moved, cur_after, join at 1;
    (destruct (Nat.eqb_spec u t) as [->|]; [unfold join at 1 2|]); lia.
Qed.

Lemma reached_sees_own T n q m : view_reached T n q m -> sees_own m.
Proof. induction 1; [easy|eauto using step_sees_own, view_reached_sound]. Qed.

Lemma shadow_decides : decides shadow_eqb.
Proof.
  intros [x r] [y r'] [Hrole Hplace%Nat.eqb_eq]%both. f_equal; [exact Hplace|].
  destruct r, r'; try easy; f_equal; now apply Nat.eqb_eq.
Qed.

Lemma lagging_shadow T q m t s : view_reachable T q m -> lags m (held m (Cur t)) s ->
  In s (ticked_shadows T) /\ belongs_to t (snd s) = false.
Proof.
  intros [n Hreached] [Hdue Hbehind]. split.
  - destruct (view_reached_due _ _ _ _ _ Hreached Hdue) as (u & a & op & b & (edges & Hgroup & _) & Hshadow).
    unfold ticked_shadows. set (entries := flat_map _ _).
    destruct (gather_complete (fun s => to_binary (fst s)) _ shadow_decides entries s tt) as (units & Hin & _);
      [|exact (in_map fst _ _ Hin)].
    apply in_flat_map. eexists. split; [exact (in_numbered _ _ _ Hgroup)|].
    apply in_flat_map. eexists. split; [exact Hgroup|]. cbn [fst]. rewrite Hshadow. now left.
  - apply not_true_iff_false. intros Hown%(reached_sees_own _ _ _ _ Hreached). lia.
Qed.

(** * Races *)

Lemma step_role p t s l s' i x r : step (core p) t s l s' -> instr_at (core p) t s = Some i ->
  shadow_of t (operation_of (actions (ordering_at p t s) l)) = Some (x, r) ->
  option_map location l = Some x /\ In r (roles t (ordering_at p t s) i).
Proof.
  rewrite operation_at. intros Hstep Hi.
  destruct Hstep as [? ? Hat|? ? Hat|? ? Hat|? ? ? ? Hat|? ? ? Hat|? ? ? ? ? ? Hat].
  1-3: now destruct (ordering_at p t s).
  all: rewrite Hat in Hi; injection Hi as <-; try destruct (BinInt.Z.eqb _ _); intros [= <- <-]; cbn; auto.
Qed.

Section Races.
  Variables (p : ordered_program) (bad : property) (L : listing) (T : view_tables).
  Variables (q : tid -> N) (a : memory (option value)) (b : memory N) (t : tid) (s s' : state).
  Hypotheses (HT : view_faithful p bad L T) (Hreached : view_reachable T q b) (Hab : mirrors L a b).
  Hypothesis Hplaced : placed RA (core p) bad L t (q t) s.
  Notation c := (compile (core p)).
  Notation nodes := (nodes_of RA (workings_of RA (core p) bad L) L t).

  Lemma accessing_state l : step (core p) t s l s' ->
    exists k, listed_state L t (q t) k /\ tracks RA (core p) bad t k s /\ ~ faults (effect_at c t k) None.
  Proof.
    intros Ht%Programs.program_threads. destruct Hplaced as (k & Hk & Htracks). exists k. eauto using never_faulted.
  Qed.

  Theorem shadow_races_complete l x mine theirs :
    step (core p) t s l s' -> shadow_of t (operation_of (actions (ordering_at p t s) l)) = Some (x, mine) ->
    conflicts mine theirs = true -> lags a (held a (Cur t)) (x, theirs) ->
    in_some (shadow_races p c (ticked_shadows T) t nodes) q b.
  Proof.
    intros Hstep Hshadow Hconflict Hlags. destruct (accessing_state _ Hstep) as (k & Hk & Htracks & Hno_fault).
    assert (Hbehind : lags b (held b (Cur t)) (x, theirs)).
    { apply (image_lags _ _ _ _ _ _ _ _ Hab (image_held _ _ _ _ _ Hab (Cur t))) in Hlags. now destruct theirs. }
    eapply goals_complete with (key := (x, theirs));
      [exact shadow_decides|exact (listed_node _ _ _ _ _ _ Hk)| |reflexivity|].
    2: { split; [easy|]. now intros h list [[= <- <-]|[]]. }
    destruct l as [l|]; [|now destruct (ordering_at p t s)].
    pose proof (tracks_labelled _ _ _ _ _ _ _ _ Htracks Hstep) as Hnear.
    destruct (tracks_accessed _ _ _ _ _ _ _ _ Htracks Hstep Hno_fault) as (mk & i & Hline & Haccessed & _).
    destruct (step_role _ _ _ _ _ i x mine Hstep) as [[= <-] Hrole]; [|exact Hshadow|].
    { unfold instr_at. now rewrite <- (near_fetch _ _ _ _ _ _ Hnear), Hline. }
    destruct (lagging_shadow _ _ _ _ _ Hreached Hbehind) as [Hticked Hforeign]. cbn [snd] in Hforeign.
    unfold rivals. cbn [node_state]. rewrite Hline, Haccessed. apply filter_In. split; [assumption|].
    rewrite Nat.eqb_refl, Hforeign, <- (same_ordering p t k s (proj1 Hnear)). apply any_spec. eauto.
  Qed.

  Theorem stale_races_complete l : step (core p) t s (Some l) s' ->
    (data_races bad = true /\ In (location l) (plain (core p))) \/ (write_races bad = true /\ exists x v, l = W x v) ->
    held a (Cur t) (At (location l)) < newest a (location l) ->
    in_some (stale_races bad c L t nodes) q b.
  Proof.
    intros Hstep Hcounts Hbehind. destruct (accessing_state _ Hstep) as (k & Hk & Htracks & Hno_fault).
    eapply goals_complete with (key := location l);
      [exact nat_decides|exact (listed_node _ _ _ _ _ _ Hk)|eapply racing_site; eassumption|reflexivity|].
    set (x := location l) in *. set (i := held b (Cur t) (At x)).
    rewrite <- (image_newest _ _ _ _ _ Hab), <- (image_held _ _ _ _ _ Hab) in Hbehind.
    destruct Hreached as [n Hsound%view_reached_sound].
    pose proof (held_points _ Hsound (Cur t) x) as Hexists. pose proof (image_slot _ _ _ _ _ Hab x i) as Hslot.
    fold i in Hexists. cbv beta in Hslot. destruct (message_at b x i) as [msg|] eqn:Hat; [|easy].
    destruct (message_at a x i); [|easy]. apply (can_read_offered _ _ _ _ _ _ _ _ Hat (le_n _)).
    rewrite (proj2 (Nat.eqb_neq i _) (Nat.lt_neq _ _ Hbehind)).
    assert (Hlisted : N.to_nat (content msg) < length (value_table L x)).
    { apply nth_error_Some. now rewrite (image_content _ _ _ _ _ _ Hslot). }
    destruct (closed msg); apply N.ones_spec_low; lia.
  Qed.
End Races.
