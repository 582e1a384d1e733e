(** The checker is sound: no reachable state of the tables lies in a covered cube.

    By induction on the length of a run, it ends in no cube of the basis. The
    step before its last is outside every cube, and outside every preimage of one,
    since renamings keep the length of a run. So the last step enters none. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Theory.Views Require Import Views ViewsFacts Potentials.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps Sets SetsFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Checker.
From Sracert.Check.Cubes Require Import Runs Regions CoverSound PredecessorsSound.
From Sracert.Check.Cubes.Renamings Require Import Renamings Products ProductsFacts RenamingsSound.
Import ListNotations.

Lemma table_reachable_sound T q m : table_reachable T q m -> sound_memory m.
Proof. intros [n Hreached]%reachable_reached. exact (reached_sound _ _ _ _ Hreached). Qed.

(** * Putting slices together *)

(** The predecessors of the first [n] cubes are covered. *)
Definition closed_below (ctx : context) (n : N) : Prop :=
  forall c, (c < n)%N -> exists needs, check_cube ctx c needs = true.

Lemma closed_below_0 ctx : closed_below ctx 0.
Proof. intros c Hc. lia. Qed.

Lemma closed_below_slice ctx first needs : closed_below ctx first -> check_slice ctx first needs = true ->
  closed_below ctx (first + N.of_nat (length needs)).
Proof.
  revert first. induction needs as [|own needs IH]; intros first Hbelow.
  - now rewrite N.add_0_r.
  - intros [Hown Hlater]%both. cbn [length]. rewrite Nat2N.inj_succ, <- N.add_succ_comm. apply IH, Hlater.
    intros c Hc. destruct (N.eq_dec c first) as [->|]; [eauto|apply Hbelow; lia].
Qed.

(** * Starts *)

Lemma fresh_readable init l : forall w, readable opt_site opt_accepts (fresh init) w l ->
  forall o, In o l -> opt_accepts o true (init (opt_site o)) None.
Proof.
  induction l as [|p l IH]; intros w; [easy|].
  intros (i & msg & _ & [[-> ->]%message_at_fresh Hacc] & Hl) o [<-|Ho]; eauto.
Qed.

Lemma holds_start_complete c states values q init :
  (forall t, q t = nth t states 0%N) -> (forall x, init x = nth x values 0%N) ->
  in_cube c q (fresh init) -> holds_start c (states, values) = true.
Proof.
  intros Hq Hinit (Hat & Hlatest & Hlists). cbn [holds_start]. rewrite !both, !all_spec. repeat split.
  - intros [t l] Hl%Hlists. apply all_spec. intros o Hacc%(fresh_readable _ _ _ Hl).
    destruct o as [|x s stale who]; [reflexivity|]. rewrite <- Hinit.
    destruct Hacc as [[Hvalue|[_ [=]]] Hwho]. now destruct who.
  - intros [x s] Hin. rewrite <- Hinit. exact (Hlatest _ _ Hin).
  - intros [t s] Hin. rewrite <- Hq. auto.
Qed.

(** * Runs *)

Section Basis.
  Variables (T : tables) (rs : renamings) (cs : list cube).
  Let ctx := prepare T rs cs.
  Hypothesis Hglobal : check_global T rs cs = true.
  Hypothesis Hclosed : closed_below ctx (N.of_nat (length cs)).

  Lemma global_facts : tables_in_range T = true /\ check_renamings T (listed rs) = true /\
    forall c, In c cs -> lists_allowed T c = true /\ any (holds_start c) (table_starts T) = false.
  Proof.
    apply both in Hglobal as [[Hrange Hcubes]%both [_ Hrenamings]%both]. rewrite all_spec in Hcubes.
    repeat (split; [assumption|]). now intros c [[_ Hlists]%both Hstart%negb_true_iff]%Hcubes%both.
  Qed.

  Lemma reached_in_pattern n q m c : reached T n q m -> in_pattern q m (pattern_of T c) <-> in_cube c q m.
  Proof.
    intros Hreached. destruct global_facts as [Hrange _].
    apply in_pattern_of; eauto using reached_sound, reached_in_tables.
  Qed.

  Lemma orbit_at i : (i < N.of_nat (length cs))%N -> exists c, nth_error cs (N.to_nat i) = Some c /\
    force (item (orbits ctx) i) = orbit_of (index (map preimage (symmetries rs))) (pattern_of T c).
  Proof.
    intros Hi. cbn [ctx prepare orbits].
    edestruct (@item_array_of_map cube (delayed orbit)) as (c & Hc & ->); [exact Hi|]. now exists c.
  Qed.

  Definition safe_for (n : nat) : Prop :=
    forall c q m, In c cs -> reached T n q m -> ~ in_pattern q m (pattern_of T c).

  Lemma needs_avoided n needs q m :
    safe_for n -> needs_exist ctx needs = true -> reached T n q m -> avoids q m (map (resolve ctx) needs).
  Proof.
    unfold needs_exist. rewrite all_spec. intros Hsafe Hexist Hreached g (need & <- & Hneed%Hexist)%in_map_iff.
    destruct need as [i|i j]; cbn [resolve].
    - apply N.ltb_lt, orbit_at in Hneed as (c & Hc%nth_error_In & ->). now apply Hsafe.
    - apply both in Hneed as [(c & Hc%nth_error_In & ->)%N.ltb_lt%orbit_at _]. cbn [orbit_of preimages].
      edestruct (@each_of_cases pattern) as [->|(f & Hf & ->)]; [now apply Hsafe|].
      apply in_map_iff in Hf as (y & <- & Hy). destruct global_facts as (Hrange & Hrenamings & _).
      apply (renamings_sound T rs y n); auto.
  Qed.

  Lemma start_outside c states values q init : In c cs -> In (states, values) (table_starts T) ->
    (forall t, q t = nth t states 0%N) -> (forall x, init x = nth x values 0%N) ->
    ~ in_pattern q (fresh init) (pattern_of T c).
  Proof.
    intros [_ Hnone]%global_facts Hstart Hq Hinit Hin.
    apply (reached_in_pattern 0) in Hin; [|eauto using reached_begin].
    rewrite (proj2 (any_spec _ _)) in Hnone; [discriminate|]. eauto using holds_start_complete.
  Qed.

  Lemma step_in_box n q m t a m' : reached T n q m -> effect T q m t a m' ->
    exists box, In box (box_patterns ctx) /\ in_pattern q m box.
  Proof.
    cbn [ctx prepare box_patterns]. intros Hreached [? -> _|box after -> Hbox Hin _].
    - exists everywhere. split; [now left|]. split; [apply demands_hold_nil|apply lists_hold_nil].
    - exists (pattern_of T box). split; [now apply in_map|now apply (reached_in_pattern n)].
  Qed.

  Lemma step_outside n c q m t a s' m' : safe_for n -> In c cs ->
    reached T n q m -> edge T t (q t) a s' -> effect T q m t a m' ->
    ~ in_pattern (update q t s') m' (pattern_of T c).
  Proof.
    intros Hsafe Hc Hreached Hedge Heffect. destruct (In_nth_error _ _ Hc) as [i Hnth].
    assert (Hi : (N.of_nat i < N.of_nat (length cs))%N).
    { enough (i < length cs) by lia. apply nth_error_Some. congruence. }
    destruct (Hclosed _ Hi) as [needs [Hexist Hcheck]%both].
    assert (Hitself : resolve ctx (Need (N.of_nat i)) = pattern_of T c).
    { cbn [resolve]. destruct (orbit_at _ Hi) as (c' & Hnth' & ->). rewrite Nat2N.id in Hnth'. simpl. congruence. }
    rewrite Hitself in Hcheck. rewrite <- in_region_of.
    eapply predecessors_sound with (8 := Hcheck); eauto using needs_avoided, step_in_box.
    - intros Hweak. apply global_facts in Hc as [Hlists _]. unfold lists_allowed in Hlists.
      rewrite Hweak in Hlists. simpl. now destruct (cube_lists c) as [|[u []]].
    - rewrite in_region_of. now apply Hsafe.
  Qed.

  Lemma always_safe n : safe_for n.
  Proof.
    induction n as [|n IH]; intros c q m Hc Hreached; inversion Hreached; subst;
      eauto using start_outside, step_outside.
  Qed.
End Basis.

Theorem covered_unreachable T rs cs needs d q m :
  check_global T rs cs = true -> closed_below (prepare T rs cs) (N.of_nat (length cs)) ->
  covered (prepare T rs cs) needs d = true -> table_reachable T q m -> ~ in_cube d q m.
Proof.
  unfold covered. intros Hglobal Hclosed Hcovered [n Hreached]%reachable_reached Hin.
  destruct (needs_exist _ needs) eqn:Hexist; [|discriminate]. revert Hcovered. apply (cover_sound q m).
  - exact (reached_sound _ _ _ _ Hreached).
  - now apply in_region_of, (reached_in_pattern T rs cs Hglobal n).
  - apply needs_avoided with n; auto. now apply (always_safe T rs cs).
Qed.
