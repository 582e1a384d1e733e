(** A fair set that is known to be possible on a piece has a real stride from each state in it. *)

From Coq Require Import List NArith ZArith Bool.
From Sracert.Spec Require Import Graph Program Reachable Fair.
From Sracert.Check.Data Require Import Prelude PreludeFacts Sets SetsFacts.
From Sracert.Check.Cubes Require Import Semantics Cover Regions.
From Sracert.Check.Threads Require Import Step Atoms Settle SettleFacts.
From Sracert.Check.Tables Require Import Paths PathsFacts Edges EdgesFacts Simulation Trees TreesFacts.
From Sracert.Check.Live Require Import Watched WatchedFacts.
From Sracert.Check.Live.Ranked Require Import Members.
Import ListNotations.

Lemma every_sound {A} (f : A -> bool) items : forall s i, every f items s = true -> has s i = true ->
  f (item items i) = true.
Proof.
  induction items as [a|even IH0 odd IH1]; intros [| |s0 s1] i; try easy; intros [H0 H1]%both;
    rewrite ?has_Fork, item_Halves; destruct (N.odd i); eauto.
Qed.

Lemma piece_demands q mem d : in_piece q (latest_of mem) d -> demands_hold q mem (demands_of d).
Proof.
  intros Hd k s ([[t|x] r] & [= <- <-] & [_ Hhas]%Hd)%in_map_iff; cbn [entry]; now rewrite decode_code.
Qed.

Lemma always_open_sound at_state at_value (values : loc -> list (N * option value)) d :
  (forall x, exists v, In (at_value x, v) (values x)) -> in_piece at_state at_value d ->
  forall fuel ways, always_open values d fuel ways = true ->
  exists way, In way ways /\ forall x i, In (x, i) way -> at_value x = i.
Proof.
  intros Hvalues Hd. induction fuel as [|fuel IH]; intros ways [([|] & Hway & Hnil)%any_spec|Hsplit]%one_of;
    try easy; try now exists [].
  destruct ways as [|first others]; [easy|]. set (x := pivot _ _) in Hsplit. destruct (Hvalues x) as [v Hv].
  apply (proj1 (all_spec _ _) Hsplit) in Hv.
  rewrite (has_set_in _ _ _ (OfLocation x) Hd : has _ (at_value x) = _) in Hv.
  apply IH in Hv as (rest & (way & <- & [Hway Hagrees]%filter_In)%in_map_iff & Hrest).
  exists way. split; [assumption|]. intros y i Hin. pose proof (proj1 (all_spec _ _) Hagrees _ Hin) as Hsame.
  specialize (Hrest y i). rewrite filter_In in Hrest. cbv beta iota in *.
  destruct (Nat.eqb_spec y x) as [->|]; [now apply N.eqb_eq in Hsame|auto].
Qed.

Section Member.
  Variables (m : model) (p : program) (bad : property) (L : listing) (some : strides).
  Hypotheses (Hwatched : incl (borders some) (clauses bad)) (Hvisible : starts_visibly p some = true).
  Notation w := (workings_of m p bad L).
  Notation t := (owner some).

  Lemma member_has i s : placed m p bad L t i s ->
    has (first_states (member_of L some)) i = starts_at some (pc s) /\
    has (last_states (member_of L some)) i = ends_at some (pc s).
  Proof.
    intros (k & Hk & [-> ->]%(tracks_borders _ _ _ _ _ _ Hwatched)). cbn [member_of first_states last_states].
    now rewrite !has_select, (item_array_of _ _ _ _ Hk).
  Qed.

  Lemma hidden_ends_anywhere k k' s : near m p bad t k s -> silent_stride m (compile p) t stride_limit k = Some k' ->
    starts_at some (pc s) = true -> forall at_place, ends_at some at_place = true.
  Proof.
    destruct some as [u|u places|u from to]; [easy..|]. intros Hnear Hsilent <-%N.eqb_eq.
    destruct stride_limit_positive as [n Hlimit]. rewrite Hlimit in Hsilent. cbn [silent_stride] in Hsilent.
    rewrite (near_fetch _ _ _ _ _ _ Hnear) in Hsilent. unfold fetch in Hsilent. cbn [starts_visibly owner] in *.
    (* [easy] would take [Hlimit] apart, all 10,000 levels of it. *)
    clear Hlimit. destruct (nth_error _ _) as [[mk []]|]; discriminate.
  Qed.

  Lemma possible_on_sound q mem at_state at_value d : matches m p bad L q mem at_state at_value ->
    in_piece at_state at_value d -> possible_on m L w some d = true ->
    exists ls s' mem', stride m p t (q t) mem ls s' mem' /\ among some t (q t) s'.
  Proof.
    intros [Hstates Hvalues] Hd Hpossible. destruct (Hstates t) as (k & Hk & Htracks). setoid_rewrite among_iff.
    pose proof (numbered_values_at m p bad L _ _ Hvalues) as Htable.
    apply (every_sound _ _ _ (at_state t)) in Hpossible; [|exact (has_set_in _ _ _ (OfThread t) Hd)].
    rewrite (item_array_of _ _ _ _ (map_nth_error _ _ _ Hk)), force_delay in Hpossible.
    assert (exists way, In way (readings_from m w some k) /\ forall x i, In (x, i) way -> at_value x = i)
      as (way & Hway & Hfits).
    { assert (Hlisted : forall x, exists v, In (at_value x, v) (numbered_values w x)) by (eexists; now apply Htable).
      unfold possible_from in Hpossible. destruct (always_open _ [] _ _) eqn:Halways;
        [revert Halways|revert Hpossible]; now apply (always_open_sound at_state). }
    unfold readings_from in Hway. rewrite <- (proj1 (tracks_borders _ _ _ _ _ _ Hwatched Htracks)) in Hway.
    destruct (starts_at some (pc (q t))) eqn:Hstarts; [|easy].
    apply tracks_cases in Htracks as [Hnear|(k0 & k1 & Hnear & Hsilent & _)].
    - apply in_flat_map in Hway as ([tr [k'|]] & [Hends|[]]%in_paths & Hway); [|easy].
      destruct (ends_at some (snap_pc k')) eqn:Hlast; [|easy]. destruct Hway as [<-|[]].
      apply (ends_stride m p bad _ t _ _ Htable _ _ _ Hfits) in Hends as [_ Hreal].
      destruct (Hreal _ _ Hnear (untouched_follows mem)) as (ls & s' & mem' & Hstride & [Hpc _] & _).
      exists ls, s', mem'. now rewrite Hpc.
    - destruct (silent_stride_taken _ _ _ _ mem _ _ _ _ Hsilent Hnear) as (ls & s' & mem' & Hstride & _).
      exists ls, s', mem'. eauto 6 using hidden_ends_anywhere.
  Qed.
End Member.

Theorem blocked_complete m p bad L members tr r n at_state mem :
  (forall some, In some members -> incl (borders some) (clauses bad) /\ starts_visibly p some = true) ->
  matches m p bad L (state_at r n) (latest_at r n) at_state (latest_of mem) ->
  (forall t some ls s' mem', stride m p t (state_at r n t) (latest_at r n) ls s' mem' ->
     In some members -> ~ among some t (state_at r n t) s') ->
  exists ds, In ds (blocked_pieces m L (workings_of m p bad L) members tr) /\ demands_hold at_state mem ds.
Proof.
  intros Hmembers Hmatches Himpossible. unfold blocked_pieces.
  set (leaf := fun (_ : option (list _)) d (_ : unit) => _).
  destruct (walk_reaches L _ _ (entries_listed _ _ _ _ _ _ _ _ Hmatches) (fun _ _ _ => tt) leaf [] (@app _)
              (fun _ => True) (@incl _)) with (tr := tr) (d := @nil (component * range)) (known := tt)
    as (needs & d & [] & Hd & _ & Hleaf); auto using incl_refl, incl_appl, incl_appr; try easy.
  exists (demands_of d). split; [|now apply piece_demands]. apply Hleaf. unfold leaf.
  destruct (any _ _) eqn:Hpossible; [exfalso|now left].
  apply any_spec in Hpossible as (test & (some & <- & Hsome)%in_map_iff & Hpossible).
  destruct (Hmembers _ Hsome) as [Hwatched Hvisible].
  destruct (possible_on_sound _ _ _ _ _ Hwatched Hvisible _ _ _ _ _ Hmatches Hd Hpossible)
    as (ls & s' & mem' & Hstride & Hin).
  exact (Himpossible _ _ _ _ _ Hstride Hsome Hin).
Qed.
