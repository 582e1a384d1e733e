(** A renaming of view tables that checks maps each run to a run of the same length. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Theory.Views Require ViewsFacts.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps MapsFacts Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Cover Regions.
From Sracert.Check.Cubes.Renamings Require Import Renamings RenamingsMemory RenamingsSound Products ProductsFacts.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Invariants Runs Sound.
From Sracert.Check.C11.Tables Require Import LabelsFacts.
From Sracert.Check.C11 Require Import Images Renamings.
Import ListNotations.

(** * Edges *)

Lemma has_view_edge_sound T t h s op s' :
  has_view_edge (nth t (map index_view_edges (view_automata T)) Blank) h op s s' = true -> view_edge T t s op s'.
Proof.
  change (@Blank (list (N * N * operation N))) with (index_view_edges []). rewrite map_nth.
  intros ([[from to] label] & Hin%in_buckets & [[<-%N.eqb_eq <-%N.eqb_eq]%both <-%operation_decides]%both)%any_spec.
  apply in_flat_map in Hin as ([label edges] & Hgroup & (e & [= -> ->] & He)%in_map_iff). now exists edges.
Qed.

Lemma keeps_view_edges_sound T y t s op s' :
  keeps_view_edges T (map index_view_edges (view_automata T)) y = true -> view_edge T t s op s' ->
  let state := item (entry_map (on_threads y) t) in
  view_edge T (forth (on_threads y) t) (state s) (image_operation (on_locations y) op) (state s').
Proof.
  intros Hall (edges & Hgroup & Hedge). eapply has_view_edge_sound.
  pose proof (proj1 (all_spec _ _) Hall _ (in_numbered _ _ _ Hgroup)) as Hthread.
  exact (proj1 (all_spec _ _) (proj1 (all_spec _ _) Hthread _ Hgroup) _ Hedge).
Qed.

Section Symmetry.
  Variable y : symmetry.
  Hypotheses (Hthreads : invertible (on_threads y)) (Hlocations : invertible (on_locations y)).
  Notation thread := (forth (on_threads y)).
  Notation place := (forth (on_locations y)).
  Notation renamed := (memory_image thread place (fun x v v' => v' = item (entry_map (on_locations y) x) v)).

  Lemma forth_one_to_one p : invertible p -> one_to_one (forth p).
  Proof. intros Hp i j. now apply forth_eqb. Qed.

  Lemma step_renamed interleaved m m' t op next : renamed m m' -> memory_step interleaved m t op next ->
    exists next', memory_step interleaved m' (thread t) (image_operation (on_locations y) op) next' /\
      renamed next next'.
  Proof.
    intros Himage Hstep. eapply step_image in Hstep; [|apply forth_one_to_one..|exact Himage]; try assumption.
    destruct op as [|o|x v o|x v o|x old new o]; cbn [operation_image image_operation] in *;
      [| |destruct Hstep as (? & -> & Hstep)| |destruct Hstep as (? & -> & Hstep)];
      edestruct Hstep as (next' & Hstep' & Hnext); exists next'; (split; [exact Hstep'|now apply Hnext]).
  Qed.

  (** * Cubes *)

  Section State.
    Variables m m' : memory N.
    Hypothesis Himage : renamed m m'.

    Lemma offers_renamed o i msg : offers has m (preimage_option y o) i msg ->
      exists msg', offers has m' o i msg' /\ view_image thread place (carried msg) (carried msg').
    Proof.
      intros (Hmsg & Hvalue & Hwho).
      destruct (image_message _ _ _ _ _ _ _ _ Himage Hmsg) as (msg' & Hat & [Hcontent Hwriter Hclosed Hcarried]).
      exists msg'. split; [|assumption]. unfold offers, for_kind in *.
      rewrite <- (image_newest _ _ _ _ _ Himage) in Hvalue.
      cbn [preimage_option spot_handle handle_of unary as_latest as_gap as_closed written_by] in *.
      rewrite (proj2 (Hlocations _)) in Hat, Hvalue. rewrite Hcontent, Hwriter, Hclosed. repeat split; [assumption| |].
      - destruct (i =? _); [|destruct (closed msg)]; now rewrite has_preimage_set in Hvalue.
      - destruct (written_by o); cbn in *; rewrite ?Hwho; trivial. cbn. f_equal. apply Hthreads.
    Qed.

    Lemma stamped_renamed x i : view_image thread place (stamped (back (on_locations y) x) i) (stamped x i).
    Proof. rewrite <- (proj2 (Hlocations x)) at 2. now apply stamped_image, forth_one_to_one. Qed.

    Lemma entry_renamed v v' x : view_image thread place v v' -> v (At (back (on_locations y) x)) = v' (At x).
    Proof. intros Hv. rewrite <- Hv. cbn. now rewrite (proj2 (Hlocations x)). Qed.

    Lemma reads_renamed l : forall v v', view_image thread place v v' ->
      reads has m v (preimage_chain y l) -> reads has m' v' l.
    Proof.
      induction l as [|s|o l IH]; intros v v' Hv; [trivial| |].
      - intros Hlags%(image_lags _ _ _ _ _ _ _ _ Himage Hv). destruct s as [x []]; unfold shadow_image in Hlags;
          cbn [fst snd role_image] in Hlags; now rewrite (proj2 (Hlocations _)), ?(proj2 (Hthreads _)) in Hlags.
      - intros (i & msg & Hi & (msg' & Hoffers & Hcarried)%offers_renamed & Hlater). exists i, msg'.
        rewrite <- (entry_renamed _ _ _ Hv). do 2 (split; [assumption|]). revert Hlater. apply IH.
        apply join_image; [now apply join_image, when_image|apply stamped_renamed].
    Qed.

    Lemma has_list_renamed h l :
      has_list has m (holder_image (back (on_threads y)) (back (on_locations y)) h) (preimage_chain y l) ->
      has_list has m' h l.
    Proof.
      apply reads_renamed. set (origin := holder_image _ _ h).
      assert (Hheld : view_image thread place (held m origin) (held m' h)).
      { replace h with (holder_image thread place origin); [apply Himage|].
        destruct h; cbn; now rewrite ?(proj2 (Hthreads _)), ?(proj2 (Hlocations _)). }
      unfold starting. replace (tracks_seq_cst origin) with (tracks_seq_cst h) by now destruct h.
      apply if_image; [|assumption]. destruct l as [|s|o l]; [easy..|].
      cbn [preimage_chain preimage_option spot_handle handle_of unary].
      rewrite (entry_renamed _ _ _ Hheld). apply stamped_renamed.
    Qed.

    Lemma last_value_renamed : sound_memory m -> entries_image (on_locations y) (last_value m) (last_value m').
    Proof.
      intros Hm x. pose proof (newest_exists _ Hm x) as Hexists. unfold last_value.
      destruct (message_at m x _) as [msg|] eqn:Hat; [|easy]. rewrite (image_newest _ _ _ _ _ Himage).
      destruct (image_message _ _ _ _ _ _ _ _ Himage Hat) as (msg' & -> & Hmsg). apply Hmsg.
    Qed.

    Theorem view_preimage_sound q q' g : sound_memory m -> entries_image (on_threads y) q q' ->
      in_view_pattern q m (view_preimage y g) -> in_view_pattern q' m' g.
    Proof.
      intros Hm Hq [Hsets Hlists]. split.
      - apply (preimage_sound y Hthreads Hlocations q q' (snapshot m) (snapshot m') (Pattern (wanted_sets g) [])).
        + apply ViewsFacts.sound_fresh.
        + assumption.
        + now apply RenamingsMemory.fresh_image, last_value_renamed.
        + split; [exact Hsets|apply lists_hold_nil].
      - intros h l Hin. apply has_list_renamed, Hlists, in_map_iff. now exists (h, l).
    Qed.
  End State.
End Symmetry.

(** * Runs *)

Lemma run_renamed T r n q m : let y := symmetry_of r in
  invertible (on_threads y) -> invertible (on_locations y) ->
  keeps_view_edges T (map index_view_edges (view_automata T)) y = true ->
  keeps_starts (view_starts T) (buckets start_hash (view_starts T)) r = true ->
  view_reached T n q m ->
  exists q' m', view_reached T n q' m' /\ entries_image (on_threads y) q q' /\
    memory_image (forth (on_threads y)) (forth (on_locations y))
                 (fun x v v' => v' = item (entry_map (on_locations y) x) v) m m'.
Proof.
  intros y Hthreads Hlocations Hedges Hstarts.
  induction 1 as [n states values q init Hstart Hq Hinit|n q m t op s' next _ IH Hedge Hstep].
  - do 2 eexists. split; [|split].
    + eapply view_begin; [exact (keeps_starts_sound _ _ _ _ Hstarts Hstart)|intros i; reflexivity..].
    + now apply image_entries_image.
    + apply fresh_image. now apply (image_entries_image (location_images r)).
  - destruct IH as (q' & m' & Hreached & Hq & Himage).
    apply (keeps_view_edges_sound _ _ _ _ _ _ Hedges) in Hedge. cbv zeta in Hedge. rewrite <- Hq in Hedge.
    destruct (step_renamed y Hthreads Hlocations _ _ _ _ _ _ Himage Hstep) as (next' & Hstep' & Hnext).
    do 2 eexists. split; [eapply view_move; eassumption|]. split; [|assumption].
    intros u. rewrite forth_eqb by assumption. now destruct (Nat.eqb_spec u t) as [->|].
Qed.

Lemma view_preimage_product a b g : reversible a ->
  view_preimage (product a b) g = view_preimage a (view_preimage b g).
Proof.
  intros Ha. unfold view_preimage. cbn [wanted_sets wanted_lists]. rewrite !map_map. f_equal; apply map_ext.
  { intros demand. now apply preimage_demand_product. }
  intros [h l]. f_equal.
  { destruct h; cbn [holder_image product on_threads on_locations]; now rewrite ?back_followed_by. }
  induction l as [|[x role]|o l IH]; cbn [preimage_chain]; [reflexivity| |rewrite IH]; f_equal.
  - unfold shadow_image. destruct role; cbn [fst snd role_image product on_threads on_locations];
      now rewrite !back_followed_by.
  - unfold preimage_option.
    cbn [spot_handle handle_of unary as_latest as_gap as_closed acquiring past written_by product on_locations].
    rewrite back_followed_by, !preimage_set_followed_by by apply Ha. f_equal.
    destruct (written_by o); trivial. f_equal. apply back_followed_by.
Qed.

Theorem view_renamings_sound T rs y :
  check_view_renamings T rs = true -> In y (symmetries rs) -> keeps_runs T (view_preimage y).
Proof.
  intros [_ Hcheck]%both. revert y. refine (symmetries_ind _ rs _ _).
  2: { intros a b Hreversible Ha Hb n q m g Hreached. rewrite view_preimage_product by assumption. intros Hin Hout.
       apply (Ha _ _ _ _ Hreached Hin). intros q' m' Hreached' Hin'. exact (Hb _ _ _ _ Hreached' Hin' Hout). }
  intros r Hr. destruct (listed rs) as [|first others]; [easy|].
  apply (proj1 (all_spec _ _) Hcheck), both in Hr
    as [[[Hthreads%bijective_invertible Hlocations%bijective_invertible]%both Hedges]%both Hstarts].
  split; [now split|]. intros n q m g Hreached Hin Hout.
  destruct (run_renamed T r _ _ _ Hthreads Hlocations Hedges Hstarts Hreached) as (q' & m' & Hreached' & Hq & Himage).
  apply (Hout _ _ Hreached'), (view_preimage_sound (symmetry_of r)) with m q; eauto using view_reached_sound.
Qed.
