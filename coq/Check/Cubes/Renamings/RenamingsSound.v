(** A renaming that checks maps each run to a run of the same length. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Theory.Views Require Import Views ViewsFacts.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps MapsFacts Sets SetsFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Checker.
From Sracert.Check.Cubes Require Import Runs Regions.
From Sracert.Check.Cubes.Renamings Require Import Renamings RenamingsMemory Products ProductsFacts.
Import ListNotations.

(** * Shuffles *)

Lemma shuffle_past_end half i : length half <= i ->
  forth (shuffle_of half) i = i /\ back (shuffle_of half) i = i /\ entry_map (shuffle_of half) i = Cell 0%N.
Proof.
  intros Hi. cbn [shuffle_of forth back entry_map lookup_of image_of source_of].
  rewrite !by_code_same, (proj2 (N.ltb_ge _ _)) by lia. cbn [fst snd]. now rewrite Nat2N.id.
Qed.

Lemma bijective_invertible counts half : bijective counts half = true -> invertible (shuffle_of half).
Proof.
  intros [[Hall _]%both _]%both i. destruct (nth_error half i) as [entry|] eqn:Hi.
  - rewrite <- (Nat2N.id i), <- in_number in Hi.
    apply (proj1 (all_spec _ _) Hall), both in Hi as [Hback%N.eqb_eq Hforth%N.eqb_eq].
    cbn [shuffle_of forth back]. now rewrite !by_code_same, !N2Nat.id, Hback, Hforth, Nat2N.id.
  - apply nth_error_None, shuffle_past_end in Hi as (Hforth & Hback & _). now rewrite Hforth, !Hback.
Qed.

Lemma image_entries_image half entries f : invertible (shuffle_of half) -> (forall i, f i = nth i entries 0%N) ->
  entries_image (shuffle_of half) f (fun i => nth i (image_entries half entries) 0%N).
Proof.
  intros Hp Hf i. rewrite Hf. rewrite <- (proj1 (Hp i)) at 2 3. generalize (forth (shuffle_of half) i). intros j.
  unfold image_entries. rewrite <- nth_default_eq. unfold nth_default at 1. rewrite !nth_error_map, nth_number.
  destruct (nth_error half j) eqn:Hj; cbn [option_map].
  - cbn [shuffle_of back entry_map]. now rewrite !by_code_same, get_or_index, N2Nat.id.
  - now apply nth_error_None, shuffle_past_end in Hj as (_ & -> & ->).
Qed.

(** * Edges and starts *)

Definition reordered (a b : action) : Prop := incl a b /\ incl b a /\ length a = length b.

Lemma same_action_reordered a b : same_action a b = true -> reordered a b.
Proof.
  assert (Hincl : forall a b, all (fun c => any (access_eqb c) b) a = true -> incl a b).
  { intros a' b' Hall c Hc. rewrite all_spec in Hall.
    now apply Hall, any_spec in Hc as (c' & Hin & ->%access_decides). }
  intros [[Hab%Hincl Hba%Hincl]%both Hlength%Nat.eqb_eq]%both. now repeat split.
Qed.

Lemma weak_effect_reordered m t a b m' : reordered a b -> weak_effect m t a m' -> weak_effect m t b m'.
Proof.
  intros (Hab & _ & Hlength) Hstep. replace b with a; [assumption|].
  destruct Hstep; destruct b as [|c [|]]; try easy; now destruct (Hab _ (in_eq _ _)) as [->|[]].
Qed.

Lemma atomic_effect_reordered before a b after :
  reordered a b -> atomic_effect before a after -> atomic_effect before b after.
Proof.
  intros (Hab & Hba & _) (Hreads & Hwrites & Hframe). split; [eauto|split; [eauto|]].
  intros x Hnone. apply Hframe. intros r v Hin. exact (Hnone r v (Hab _ Hin)).
Qed.

Lemma has_edge_sound T t h s s' a :
  has_edge (nth t (map index_edges (automata T)) Blank) h s s' a = true -> exists b, edge T t s b s' /\ reordered a b.
Proof.
  change (@Blank (list (N * N * action))) with (index_edges []). rewrite map_nth.
  intros ([[from to] b] & Hin%in_buckets & [[<-%N.eqb_eq <-%N.eqb_eq]%both Hsame]%both)%any_spec.
  apply in_flat_map in Hin as (g & Hg & (e & [= -> Hb] & He)%in_map_iff).
  exists b. split; [now exists g|now apply same_action_reordered].
Qed.

Lemma keeps_edges_sound T y t s a s' : keeps_edges T (map index_edges (automata T)) y = true -> edge T t s a s' ->
  let state := item (entry_map (on_threads y) t) in
  exists b, edge T (forth (on_threads y) t) (state s) b (state s') /\
    reordered (map (image_access (on_locations y)) a) b.
Proof.
  unfold keeps_edges. rewrite all_spec. intros Hall (g & Hg & <- & Hedge).
  specialize (Hall _ (in_numbered _ _ _ Hg)). cbv beta iota zeta in Hall. rewrite all_spec in Hall.
  specialize (Hall _ Hg). rewrite all_spec in Hall. exact (has_edge_sound _ _ _ _ _ _ (Hall _ Hedge)).
Qed.

Lemma keeps_starts_sound starts r states values :
  keeps_starts starts (buckets start_hash starts) r = true -> In (states, values) starts ->
  In (image_entries (thread_images r) states, image_entries (location_images r) values) starts.
Proof.
  unfold keeps_starts. rewrite all_spec. intros Hall ([states' values'] & Hin & Hsame)%Hall%any_spec.
  apply both in Hsame as [->%(list_decides _ N_decides) ->%(list_decides _ N_decides)]. exact (in_buckets _ _ _ _ Hin).
Qed.

Lemma whole_box_holds T n q m : tables_in_range T = true -> weak T = false -> one_whole_box T = true ->
  reached T n q m -> exists box, In box (boxes T) /\ in_cube box q m.
Proof.
  unfold one_whole_box. intros Hrange -> Hwhole Hreached. destruct (boxes T) as [|box others]; [easy|].
  exists box. split; [now left|]. apply (in_pattern_of q m T); eauto using reached_sound, reached_in_tables.
  cbn [map] in Hwhole. destruct (pattern_of T box) as [ds [|]]; [|easy]. destruct others; [|easy].
  split; [|apply lists_hold_nil]. simpl in Hwhole. rewrite all_spec in Hwhole.
  intros k b Hin. exact (has_is_everything _ _ (Hwhole _ Hin)).
Qed.

(** * Runs *)

Section Renaming.
  Variables (T : tables) (r : renaming).
  Let y := symmetry_of r.
  Hypotheses (Hrange : tables_in_range T = true) (Hbox : one_whole_box T = true).
  Hypotheses (Hthreads : invertible (on_threads y)) (Hlocations : invertible (on_locations y)).

  Lemma effect_image n q q' m m' t a b next :
    sound_memory m -> reached T n q' m' -> memory_image y m m' ->
    reordered (map (image_access (on_locations y)) a) b -> effect T q m t a next ->
    exists next', effect T q' m' (forth (on_threads y) t) b next' /\ memory_image y next next'.
  Proof.
    intros Hm Hreached Himage Hb [? Hweak Hstep|box after Hweak _ _ Hstep].
    - destruct (weak_effect_image y Hthreads Hlocations _ _ _ _ _ Himage Hstep) as (next' & Hstep' & Hnext).
      eauto using effect_weak, weak_effect_reordered.
    - destruct (atomic_effect_image y Hlocations _ _ _ _ (image_latest y _ _ Hm Himage) Hstep)
        as (after' & Hstep' & Hafter).
      destruct (whole_box_holds _ _ _ _ Hrange Hweak Hbox Hreached) as (whole & Hwhole & Hin).
      exists (fresh after'). eauto using effect_atomic, atomic_effect_reordered, fresh_image.
  Qed.

  Lemma run_image n q m :
    keeps_edges T (map index_edges (automata T)) y = true ->
    keeps_starts (table_starts T) (buckets start_hash (table_starts T)) r = true ->
    reached T n q m ->
    exists q' m', reached T n q' m' /\ entries_image (on_threads y) q q' /\ memory_image y m m'.
  Proof.
    intros Hedges Hstarts.
    induction 1 as [n states values q init Hstart Hq Hinit|n q m t a s' next Hreached IH Hedge Heffect].
    - do 2 eexists. split; [|split].
      + eapply reached_begin; [exact (keeps_starts_sound _ _ _ _ Hstarts Hstart)|intros i; reflexivity..].
      + now apply image_entries_image.
      + now apply fresh_image, image_entries_image.
    - destruct IH as (q' & m' & Hreached' & Hq & Himage).
      destruct (keeps_edges_sound _ _ _ _ _ _ Hedges Hedge) as (b & Hedge' & Hb). rewrite <- Hq in Hedge'.
      destruct (effect_image _ _ _ _ _ _ _ _ _ (reached_sound _ _ _ _ Hreached) Hreached' Himage Hb Heffect)
        as (next' & Heffect' & Hnext).
      do 2 eexists. split; [exact (reached_move _ _ _ _ _ _ _ _ Hreached' Hedge' Heffect')|]. split; [|assumption].
      intros u. unfold update. rewrite forth_eqb by assumption. now destruct (Nat.eqb_spec u t) as [->|].
  Qed.
End Renaming.

(** If no run of [n] steps ends in a cube, none ends in its preimage. *)
Theorem renamings_sound T rs y n : tables_in_range T = true -> check_renamings T (listed rs) = true ->
  In y (symmetries rs) -> forall g, (forall q m, reached T n q m -> ~ in_pattern q m g) ->
  forall q m, reached T n q m -> ~ in_pattern q m (preimage y g).
Proof.
  intros Hrange Hcheck. revert y. refine (symmetries_ind _ rs _ _).
  2: { intros a b Hreversible Ha Hb g Hout. rewrite preimage_product by assumption. now apply Ha, Hb. }
  intros r Hr. destruct (listed rs) as [|first others]; [easy|].
  apply both in Hcheck as [Hbox Hall]. rewrite all_spec in Hall.
  apply Hall, both in Hr
    as [[[Hthreads%bijective_invertible Hlocations%bijective_invertible]%both Hedges]%both Hstarts].
  split; [now split|]. intros g Hout q m Hreached Hin.
  destruct (run_image T r Hrange Hbox Hthreads Hlocations _ _ _ Hedges Hstarts Hreached)
    as (q' & m' & Hreached' & Hq & Himage).
  apply (Hout _ _ Hreached'), (preimage_sound (symmetry_of r)) with q m; eauto using reached_sound.
Qed.
