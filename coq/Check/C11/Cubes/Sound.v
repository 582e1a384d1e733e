(** The checker is sound: no reachable state of the view tables lies in a covered cube.

    By induction on the length of a run, it ends in no cube of the basis. The step
    before its last is outside every cube, and outside every preimage of one, since
    renamings keep the length of a run. So the last step enters none. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Theory.Views Require ViewsFacts.
From Sracert.Check.Data Require Import Prelude PreludeFacts Sets SetsFacts Memo.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Checker Runs Regions CoverSound Sound.
From Sracert.Check.Cubes.Renamings Require Import ProductsFacts.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Cover Predecessors Checker.
From Sracert.Check.C11.Cubes Require Import Invariants Reads CoverSound Runs PredecessorsSound.
Import ListNotations.

(** * Putting slices together *)

Lemma all_numbered_more {A} (test : N -> list A -> bool) first l :
  (forall c, (c < first)%N -> exists a, test c a = true) -> all (fun '(c, a) => test c a) (number first l) = true ->
  forall c, (c < first + N.of_nat (length l))%N -> exists a, test c a = true.
Proof.
  rewrite all_spec. intros Hbelow Hslice c Hc. destruct (N.lt_ge_cases c first); [auto|].
  pose proof (nth_number l first (N.to_nat (c - first))) as Hnth. rewrite (nth_error_nth' l []) in Hnth by lia.
  apply nth_error_In, Hslice in Hnth. replace (first + _)%N with c in Hnth by lia. eauto.
Qed.

(** The predecessors of the first [n] cubes are covered. *)
Definition view_closed_below (ctx : view_context) (n : N) : Prop :=
  forall c, (c < n)%N -> exists needs, view_check_cube ctx c needs = true.

Lemma view_closed_below_0 ctx : view_closed_below ctx 0.
Proof. intros c Hc. lia. Qed.

Lemma view_closed_below_slice ctx first needs :
  view_closed_below ctx first -> view_check_slice ctx first needs = true ->
  view_closed_below ctx (first + N.of_nat (length needs)).
Proof. exact (all_numbered_more _ _ _). Qed.

(** * Cubes and their patterns *)

Lemma reads_chain_of T q m l : in_view_tables T q m ->
  forall v, reads has m v (chain_of (value_sizes T) l) <-> reads N.testbit m v l.
Proof.
  intros [_ Hvalues]. induction l as [| |[x latest gap closed acq pst who] l IH]; intros v; [reflexivity..|].
  cbn [chain_of reads]. unfold offers, for_kind. cbn [spot_handle as_latest as_gap as_closed written_by].
  split; intros (i & msg & Hi & (Hat & Hvalue & Hwho) & Hl%IH); exists i, msg; repeat split; trivial;
    destruct (i =? _), (Machine.closed msg); now rewrite has_set_of in * by exact (Hvalues _ _ _ Hat).
Qed.

Lemma in_view_pattern_of T q m c : sound_memory m -> in_view_tables T q m ->
  in_view_pattern q m (view_pattern_of T c) <-> in_view_cube c q m.
Proof.
  intros Hm Hrange. set (bare := Tables true (state_sizes T) (value_sizes T) [] [] []).
  assert (Hsets : in_pattern q (snapshot m) (pattern_of bare (Cube (view_at c) (view_latest c) [])) <->
                  in_cube (Cube (view_at c) (view_latest c) []) q (snapshot m)).
  { apply in_pattern_of; [apply ViewsFacts.sound_fresh|]. split; [apply Hrange|].
    intros x i msg [_ ->]%ViewsFacts.message_at_fresh. cbn. unfold last_value.
    destruct (message_at m x (newest m x)) eqn:Hat;
      [exact (proj2 Hrange _ _ _ Hat)|now apply (newest_exists m Hm) in Hat]. }
  assert (Hlist : forall h l, has_list has m h (chain_of (value_sizes T) l) <-> has_list N.testbit m h l).
  { intros h l. unfold has_list. rewrite (reads_chain_of T q m l Hrange). now destruct l as [| |[]]. }
  split.
  - intros [Hdemands Hlists]. destruct (proj1 Hsets) as (Hat & Hlatest & _); [split; [exact Hdemands|easy]|].
    repeat split; trivial. intros h l Hin. apply Hlist, Hlists, in_map_iff. now exists (h, l).
  - intros (Hat & Hlatest & Hlists). split; [now apply Hsets|].
    intros h l ([u k] & [= <- <-] & Hin)%in_map_iff. now apply Hlist, Hlists.
Qed.

Lemma in_view_region_of q m g : in_view_region q m (view_region_of g) <-> in_view_pattern q m g.
Proof.
  split; intros [Hsets Hlists]; (split; [|exact Hlists]); [now apply narrow_inverse in Hsets|now apply narrow_holds].
Qed.

(** * Starts *)

Lemma reads_start_complete values init l : (forall x, init x = nth x values 0%N) ->
  forall v, reads has (fresh init) v l -> reads_start values l = true.
Proof.
  intros Hinit. induction l as [|s|o l IH]; intros v; [trivial|now intros []|].
  intros (i & msg & _ & ([-> ->]%fresh_message & Hvalue & Hwho) & Hl). cbn in Hvalue, Hwho. cbn [reads_start].
  rewrite <- Hinit, Hvalue, (IH _ Hl). replace (skips o l) with false; [now destruct (written_by o)|].
  symmetry. apply not_true_is_false. intros [Hpast Hvisits]%both.
  apply (reads_visited _ _ _ (fresh_sound init) Hvisits) in Hl. rewrite <- after_option_own in Hl.
  unfold stamp_after in Hl. rewrite Hpast in Hl. cbn in Hl. lia.
Qed.

(** * Runs *)

(** If a run ends in the preimage of a pattern, one of the same length ends in the pattern. *)
Definition keeps_runs (T : view_tables) (preimage : view_pattern -> view_pattern) : Prop :=
  forall n q m g, view_reached T n q m -> in_view_pattern q m (preimage g) ->
    ~ (forall q' m', view_reached T n q' m' -> ~ in_view_pattern q' m' g).

Section Basis.
  Variables (T : view_tables) (fs : list (view_pattern -> view_pattern)) (cs : list view_cube).
  Let ctx := view_prepare T fs cs.
  Hypotheses (Hglobal : view_check_global T cs = true) (Hrenamings : forall f, In f fs -> keeps_runs T f).
  Hypothesis Hclosed : view_closed_below ctx (N.of_nat (length cs)).

  Lemma reached_in_view_pattern n q m c :
    view_reached T n q m -> in_view_pattern q m (view_pattern_of T c) <-> in_view_cube c q m.
  Proof.
    apply both in Hglobal as [[Hrange _]%both _].
    eauto using in_view_pattern_of, view_reached_sound, view_reached_in_tables.
  Qed.

  Lemma candidate_found need g : candidate ctx need = Some g ->
    exists c, nth_error cs (N.to_nat match need with Need i | Renamed i _ => i end) = Some c /\
      match need with
      | Need _ => g = view_pattern_of T c
      | Renamed _ _ => g = view_pattern_of T c \/ exists f, In f fs /\ g = f (view_pattern_of T c)
      end.
  Proof.
    unfold candidate. set (i := match need with Need i | Renamed i _ => i end).
    cbn [ctx view_prepare cube_total renaming_total patterns].
    destruct (N.ltb_spec i (N.of_nat (length cs))) as [Hi|]; [|easy].
    edestruct (@item_array_of_map view_cube (delayed (view_pattern * (N -> view_pattern)))) as (c & Hc & ->);
      [exact Hi|].
    rewrite force_delay. cbn [with_preimages]. intros Hg. exists c. split; [assumption|].
    destruct need as [|k r]; [congruence|].
    destruct (N.ltb_spec r (N.of_nat (length fs))); [|easy]. injection Hg as <-. apply each_of_cases.
  Qed.

  Definition avoided_for (n : nat) : Prop :=
    forall c q m, In c cs -> view_reached T n q m -> ~ in_view_pattern q m (view_pattern_of T c).

  Lemma candidates_avoided n needs gs q m :
    avoided_for n -> all_some (candidate ctx) needs = Some gs -> view_reached T n q m -> outside_all q m gs.
  Proof.
    intros Havoided Hgs Hreached. apply Forall_forall.
    intros g (need & (c & Hc%nth_error_In & Hg)%candidate_found & _)%(all_some_in _ _ _ _ Hgs). destruct need.
    - subst g. now apply Havoided.
    - destruct Hg as [->|(f & Hf & ->)]; [now apply Havoided|].
      intros Hin. apply (Hrenamings f Hf n q m _ Hreached Hin). auto.
  Qed.

  Lemma cover_avoided n q m gs d : view_reached T n q m -> outside_all q m gs ->
    view_cover (stale_at ctx) gs d = true -> ~ in_view_region q m d.
  Proof.
    intros Hreached Hgs Hcover Hin. revert Hcover. apply (view_cover_sound q m); eauto using view_reached_sound.
    intros x. cbn [ctx view_prepare stale_at]. rewrite cached_same, decode_code.
    exact (view_reached_stale _ _ _ _ Hreached x).
  Qed.

  Lemma start_avoided c states values q init : In c cs -> In (states, values) (view_starts T) ->
    (forall t, q t = nth t states 0%N) -> (forall x, init x = nth x values 0%N) ->
    ~ in_view_pattern q (fresh init) (view_pattern_of T c).
  Proof.
    intros Hc Hstart Hq Hinit Hin. pose proof (proj2 (proj1 (both _ _) Hglobal)) as Hcubes. rewrite all_spec in Hcubes.
    apply Hcubes, both in Hc as [_ Hnone%negb_true_iff].
    apply (proj2 (not_true_iff_false _) (none_spec _ _ _ Hnone Hstart)), both. split.
    - apply all_spec. intros l ([h k] & <- & Hl%(proj2 Hin))%in_map_iff. exact (reads_start_complete _ _ _ Hinit _ Hl).
    - destruct (proj1 (reached_in_view_pattern 0 _ _ c (view_begin T 0 _ _ _ _ Hstart Hq Hinit)) Hin) as
        (Hat & Hlatest & _).
      now apply holds_start_complete with q init.
  Qed.

  Lemma step_avoided n c q m t op s' m' : avoided_for n -> In c cs ->
    view_reached T n q m -> view_edge T t (q t) op s' -> memory_step (interleaved T) m t op m' ->
    ~ in_view_pattern (fun u => if u =? t then s' else q u) m' (view_pattern_of T c).
  Proof.
    intros Havoided Hc Hreached Hedge Hstep Hin%in_view_region_of. destruct (In_nth_error _ _ Hc) as [i Hnth].
    destruct (Hclosed (N.of_nat i)) as [needs Hcheck];
      [enough (i < length cs) by lia; apply nth_error_Some; congruence|].
    unfold view_check_cube in Hcheck. destruct (candidate ctx _) as [g|] eqn:Hg; [|easy].
    destruct (all_some _ needs) as [gs|] eqn:Hgs; [|easy]. apply candidate_found in Hg as (c' & Hnth' & ->).
    rewrite Nat2N.id, Hnth in Hnth'. injection Hnth' as <-. specialize (Havoided c q m Hc Hreached) as Houtside.
    eapply (all_predecessors_sound T) in Hcheck as [Hstayed%in_view_region_of|(d & Hcover & Hd)];
      eauto using view_reached_sound, view_reached_accounted.
    revert Hcover Hd. apply (cover_avoided n q m _ d Hreached). constructor; [assumption|].
    now apply (candidates_avoided n needs).
  Qed.

  Lemma always_avoided n : avoided_for n.
  Proof.
    induction n as [|n IH]; intros c q m Hc Hreached; inversion Hreached; subst;
      eauto using start_avoided, step_avoided.
  Qed.
End Basis.

Theorem view_covered_unreachable T fs cs needs d q m :
  view_check_global T cs = true -> (forall f, In f fs -> keeps_runs T f) ->
  view_closed_below (view_prepare T fs cs) (N.of_nat (length cs)) ->
  view_covered (view_prepare T fs cs) needs d = true -> view_reachable T q m -> ~ in_view_cube d q m.
Proof.
  unfold view_covered. intros Hglobal Hrenamings Hclosed Hcovered [n Hreached].
  destruct (all_some _ needs) as [gs|] eqn:Hgs; [|discriminate].
  rewrite <- (reached_in_view_pattern T cs Hglobal n q m d Hreached), <- in_view_region_of.
  apply (cover_avoided T fs cs n q m gs); trivial.
  apply (candidates_avoided T fs cs Hrenamings n needs); trivial. now apply (always_avoided T fs cs).
Qed.
