(** If a cube's predecessors check, no step enters it from a state outside all its candidates. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Theory.Views Require Import Views ViewsFacts.
From Sracert.Check.Data Require Import Prelude PreludeFacts Sets SetsFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Cover Predecessors.
From Sracert.Check.Cubes Require Import Runs Regions CoverSound PredecessorsLists.
Import ListNotations.

(** * What a step does to the latest values *)

Lemma effect_writes T q m t a m' x r v :
  effect T q m t a m' -> In (Access x r (Some v)) a -> latest_of m' x = v.
Proof.
  intros [? _ Hstep|box after _ _ _ (_ & Hwrites & _)]; [|apply Hwrites].
  destruct Hstep as [| | |y old new m'' []]; [easy|..]; intros [[=]|[]]; subst;
    now rewrite latest_release, Nat.eqb_refl.
Qed.

Lemma effect_frame T q m t a m' x :
  effect T q m t a m' -> (forall r v, ~ In (Access x r (Some v)) a) -> latest_of m' x = latest_of m x.
Proof.
  intros [? _ Hstep|box after _ _ _ (_ & _ & Hframe)]; [|apply Hframe].
  destruct Hstep as [|y v m'' []|y v|y old new m'' []]; try reflexivity; intros Hnone; rewrite latest_release;
    (destruct (Nat.eqb_spec x y) as [->|]; [edestruct Hnone; now left|reflexivity]).
Qed.

Lemma effect_reads T q m t a m' x v w : effect T q m t a m' ->
  In (Access x (Some v) w) a -> weak T = false \/ w <> None -> latest_of m x = v.
Proof.
  intros [? Hweak Hstep|box after _ _ _ (Hreads & _)] Hin; [|eauto].
  intros [|Hw]; [congruence|].
  destruct Hstep as [| | |y old new m'' [msg Hat Hold]]; [easy|..]; destruct Hin as [[=]|[]]; subst; [easy|].
  now apply latest_at.
Qed.

Lemma in_writes_of a k v : In (k, v) (writes_of a) <-> exists x r, k = xI (code x) /\ In (Access x r (Some v)) a.
Proof.
  unfold writes_of. rewrite in_flat_map. split.
  - intros ([x r [w|]] & Hin & Hk); [|easy]. destruct Hk as [[= <- <-]|[]]. eauto.
  - intros (x & r & -> & Hin). eexists. split; [exact Hin|now left].
Qed.

Lemma set_at_free writes k : forall s,
  set_at (free s writes) k = Everything \/ (forall v, ~ In (k, v) writes) /\ set_at (free s writes) k = set_at s k.
Proof.
  induction writes as [|[j w] writes IH]; intros s; cbn [free]; [auto|].
  edestruct IH as [->|[Hnone ->]]; [auto|]. destruct (Pos.eqb_spec k j) as [<-|Hne].
  - left. destruct (set_at s k) eqn:Hk; simpl; now rewrite ?set_at_replace, ?Pos.eqb_refl.
  - right. split; [intros v [[=]|Hin%Hnone]; congruence|].
    destruct (is_everything _); [reflexivity|]. apply Pos.eqb_neq in Hne. now rewrite set_at_replace, Hne.
Qed.

Lemma in_entering c own r rules i :
  In r rules -> has (entries c own r) i = true -> In (entries c own r, r) (entering c own rules).
Proof.
  intros Hr Hi. induction rules as [|r' rules IH]; [easy|]. cbn [entering]. destruct Hr as [->|Hr].
  - destruct (entries c own r); [easy|now left..].
  - destruct (entries c own r'); auto using in_cons.
Qed.

(** * Bunches *)

Lemma splits_alike t x v w own l : taken_alike t x v w l = true -> splits t x v own l = splits t x w own l.
Proof.
  assert (Hnew : forall l, taken_alike t x v w l = true ->
    all (fun p => if elsewhere x p then true else takes_new t v p) l =
    all (fun p => if elsewhere x p then true else takes_new t w p) l).
  { clear l. induction l as [|o l IH]; [reflexivity|]. intros [Ho Hl%IH]%both. cbn [all]. rewrite Hl.
    destruct (elsewhere x o); [reflexivity|]. now apply eqb_prop in Ho as ->. }
  induction l as [|o l IH]; [reflexivity|]. intros Hall. cbn [splits].
  now rewrite (Hnew _ Hall), (IH (proj2 (proj1 (both _ _) Hall))).
Qed.

Lemma before_store_alike t x v w ls : all (fun '(_, l) => taken_alike t x v w l) ls = true ->
  before_store t x v ls = before_store t x w ls.
Proof.
  induction ls as [|[u l] ls IH]; [reflexivity|]. intros [Hl Hls%IH]%both. cbn [before_store].
  now rewrite Hls, (splits_alike _ _ _ _ _ _ Hl).
Qed.

Lemma check_rule_alike boxes gs c t k a b from : stores_alike t (region_lists c) a b = true ->
  check_rule boxes gs c t k (from, a) = check_rule boxes gs c t k (from, b).
Proof.
  destruct a as [? [|[i ?] []] [] [| |x v|]]; try discriminate.
  destruct b as [? [|[j ?] []] [] [| |y w|]]; try discriminate.
  intros [[<-%Pos.eqb_eq <-%Pos.eqb_eq]%both Hsame%before_store_alike]%both.
  cbn [check_rule rule_writes rule_reads rule_kind lists_before free]. now rewrite Hsame.
Qed.

Lemma in_bunches alike from r i steps : In (from, r) steps -> has from i = true ->
  exists b, In b (bunches alike steps) /\ In (from, r) (bunch_steps b) /\ has (bunch_sources b) i = true /\
    (r = bunch_rule b \/ alike r (bunch_rule b) = true).
Proof.
  intros Hin Hi. induction steps as [|[from' r'] steps IH]; [easy|]. cbn [bunches].
  destruct Hin as [[= -> ->]|(b & Hb & Hstep & Hsource & Hlike)%IH].
  - destruct (bunches alike steps) as [|[sources like others] later]; [|destruct (alike r like) eqn:Hlike];
      eexists; (split; [now left|]); cbn; rewrite ?has_union, ?Hi; auto.
  - destruct (bunches alike steps) as [|[sources like others] later]; [easy|].
    destruct (alike r' like); [destruct Hb as [<-|Hb]|]; [|exists b; auto using in_cons..].
    eexists. split; [now left|]. cbn in *. rewrite has_union, Hsource, orb_true_r. auto.
Qed.

(** Each step passes, perhaps with more sources. *)
Lemma bunches_checked boxes gs c t k from r i steps : In (from, r) steps -> has from i = true ->
  all (check_bunch (check_rule boxes gs c t k)) (bunches (stores_alike t (region_lists c)) steps) = true ->
  exists sources, has sources i = true /\ check_rule boxes gs c t k (sources, r) = true.
Proof.
  intros Hin Hi Hall.
  destruct (in_bunches (stores_alike t (region_lists c)) _ _ _ _ Hin Hi) as ([sources like others] & Hb & Hfacts).
  apply (proj1 (all_spec _ _) Hall) in Hb. cbn in Hfacts. destruct Hfacts as (Hstep & Hsource & Hlike).
  assert (check_rule boxes gs c t k (sources, like) = true \/ all (check_rule boxes gs c t k) others = true)
    as [Hwhole|Heach].
  { destruct others as [|step []]; [now right|right; now apply both|now apply one_of]. }
  - exists sources. destruct Hlike as [->| ->%(check_rule_alike boxes gs c t k _ _ sources)]; auto.
  - rewrite all_spec in Heach. eauto.
Qed.

(** * Steps *)

Lemma cover_in_boxes_sound q m boxes gs d : sound_memory m -> in_region q m d -> avoids q m gs ->
  (exists box, In box boxes /\ in_pattern q m box) -> cover_in_boxes boxes gs d = true -> False.
Proof.
  intros Hm Hd Hgs (box & Hbox & Hin & _) [Hwhole|Heach]%one_of.
  - destruct boxes as [|? [|]]; try discriminate. exact (cover_sound _ _ Hm _ _ Hd Hgs Hwhole).
  - rewrite all_spec in Heach. specialize (Heach _ Hbox). unfold cover_in_box in Heach.
    destruct Hd as [Hsets Hlists]. rewrite (touches_holds q m) in Heach by assumption.
    revert Heach. apply (cover_sound q m); trivial. split; [now apply narrow_holds|assumption].
Qed.

Section Step.
  Variables (T : tables) (n : nat) (q : tid -> N) (m m' : memory N) (t : tid) (s' : N).
  Variables (only : loc -> N -> set) (states : array unit) (a : action) (edges : list (N * N)) (c : region).
  Hypotheses (Hreached : reached T n q m) (Hedge : In (q t, s') edges) (Heffect : effect T q m t a m').
  Hypothesis Honly : forall x v, has (only x v) v = true.
  Hypothesis Hno_lists : weak T = false -> region_lists c = [].
  Hypothesis Hafter : in_region (update q t s') m' c.

  Let key := xO (code t).
  Let own := set_at (region_sets c) key.
  Let r := rule_of T only states (Group a edges).
  Let Hm : sound_memory m := reached_sound _ _ _ _ Hreached.

  Lemma unwritten_entry k : k <> key -> (forall v, ~ In (k, v) (writes_of a)) ->
    entry (update q t s') m' k = entry q m k.
  Proof.
    intros Hk Hnone. destruct k as [x|u|]; simpl; [| |reflexivity].
    - apply (effect_frame _ _ _ _ _ _ _ Heffect). intros read v Hin. apply (Hnone v), in_writes_of.
      exists (decode x), read. now rewrite code_decode.
    - apply update_other. intros Hu. apply Hk. unfold key. now rewrite <- Hu, code_decode.
  Qed.

  Lemma freed_holds writes k : incl (writes_of a) writes -> k <> key ->
    has (set_at (free (region_sets c) writes) k) (entry q m k) = true.
  Proof.
    intros Hincl Hk. destruct (set_at_free writes k (region_sets c)) as [->|[Hnone ->]]; [reflexivity|].
    rewrite <- unwritten_entry; [apply Hafter|assumption|]. intros v Hin%Hincl. exact (Hnone v Hin).
  Qed.

  Lemma sources_hold writes from : incl (writes_of a) writes -> has from (q t) = true ->
    sets_hold q m (replace (free (region_sets c) writes) key from).
  Proof.
    intros Hincl Hfrom k. rewrite set_at_replace. destruct (Pos.eqb_spec k key) as [->|Hk].
    - simpl. now rewrite decode_code.
    - now apply freed_holds.
  Qed.

  Lemma reads_hold : demands_hold q m (reads_of T only a).
  Proof.
    intros k b ([x [v|] w] & Hin & Hk)%in_flat_map; [|easy].
    assert (Hlatest : weak T = false \/ w <> None -> has (only x v) (entry q m (xI (code x))) = true).
    { intros Hexact. simpl. now rewrite decode_code, (effect_reads _ _ _ _ _ _ _ _ _ Heffect Hin). }
    destruct w, (weak T); try easy; destruct Hk as [[= <- <-]|[]]; apply Hlatest; (now left) || now right.
  Qed.

  Lemma lists_held : exists ls, In ls (lists_before t (kind_of T only a) (region_lists c)) /\ lists_hold m ls.
  Proof.
    destruct Hafter as [_ Hlists]. destruct Heffect as [m'' Hweak Hstep|box after Hweak _ _ _].
    - eapply lists_before_complete; eauto using reached_accounted.
    - unfold kind_of. rewrite Hweak, (Hno_lists Hweak). exists []. split; [now left|apply lists_hold_nil].
  Qed.

  Lemma started_inside :
    (forall k v, In (k, v) (writes_of a) -> mentions c k = false) -> has own (q t) = true -> in_region q m c.
  Proof.
    intros Hunmentioned Hown. split.
    - intros k. destruct (Pos.eq_dec k key) as [->|Hk]; [simpl; now rewrite decode_code|].
      destruct (is_everything (set_at (region_sets c) k)) eqn:Hall; [now apply has_is_everything|].
      rewrite <- unwritten_entry; [apply Hafter|assumption|]. intros v Hin%Hunmentioned.
      unfold mentions in Hin. now rewrite Hall in Hin.
    - destruct Hafter as [_ Hlists]. destruct Heffect as [m'' _ Hstep|box after Hweak _ _ _].
      + revert Hlists. apply (lists_before_elsewhere _ _ _ _ _ Hm Hstep). intros x read v u l o Hin Hl Ho <-.
        enough (Hmentions : mentions c (xI (probed o)) = true).
        { rewrite (Hunmentioned _ v) in Hmentions; [discriminate|]. apply in_writes_of.
          exists (probe_site o), read. unfold probe_site at 1. now rewrite code_decode. }
        apply one_of. right. apply any_spec. exists (u, l). split; [assumption|].
        apply any_spec. exists o. auto using Pos.eqb_refl.
      + rewrite (Hno_lists Hweak). apply lists_hold_nil.
  Qed.

  Lemma entries_complete : ~ in_region q m c -> has (entries c own r) (q t) = true.
  Proof.
    intros Houtside.
    assert (Hsource : has (sources (rule_edges r) own) (q t) = true).
    { apply has_sources with (single states (q t)) s'.
      - apply in_map_iff. now exists (q t, s').
      - apply has_single.
      - pose proof (proj1 Hafter key) as Htarget. simpl in Htarget. now rewrite decode_code, update_same in Htarget. }
    unfold entries. rewrite (proj2 (all_spec _ _)).
    - destruct (any _ _) eqn:Hany; [assumption|].
      assert (Hown : has own (q t) = false).
      { apply not_true_is_false. intros Hown. apply Houtside, started_inside, Hown.
        intros k v Hin. apply not_true_is_false. intros Hmentions.
        rewrite (proj2 (any_spec _ _)) in Hany; [discriminate|]. now exists (k, v). }
      destruct (is_everything own) eqn:Hall; [now rewrite has_is_everything in Hown|].
      now rewrite has_minus, Hsource, Hown.
    - intros [k v] (x & read & -> & Hin)%in_writes_of. rewrite <- (effect_writes _ _ _ _ _ _ _ _ _ Heffect Hin).
      rewrite <- (decode_code x) at 2. apply (proj1 Hafter (xI (code x))).
  Qed.

  Lemma check_rule_sound boxes gs from :
    has from (q t) = true -> avoids q m gs -> (exists box, In box boxes /\ in_pattern q m box) ->
    check_rule boxes gs c t key (from, r) = true -> False.
  Proof.
    intros Hfrom Hgs Hbox. pose proof (sources_hold _ _ (incl_refl _) Hfrom) as Hsets.
    cbn [check_rule r rule_of rule_writes rule_reads rule_kind].
    rewrite (touches_holds _ _ _ _ Hsets reads_hold), all_spec. intros Hall.
    destruct lists_held as (ls & Hcovered%Hall & Hls). revert Hcovered.
    apply (cover_in_boxes_sound q m); trivial. split; [|assumption]. apply narrow_holds, reads_hold. assumption.
  Qed.

  Lemma check_thread_sound boxes gs rules :
    In r rules -> ~ in_region q m c -> avoids q m gs -> (exists box, In box boxes /\ in_pattern q m box) ->
    check_thread boxes gs c (t, rules) = true -> False.
  Proof.
    intros Hr Hfrom%entries_complete Hgs Hbox. pose proof (in_entering _ _ _ _ _ Hr Hfrom) as Hstep.
    cbn [check_thread]. fold key own. set (steps := entering c own rules) in *.
    assert (Hhull : sets_hold q m (hull_of c key steps)).
    { apply sources_hold.
      - intros write Hwrite. apply in_flat_map. eexists. now split; [exact Hstep|].
      - exact (has_unions _ _ _ (in_map fst _ _ Hstep) Hfrom). }
    destruct steps as [|step steps]; [easy|].
    intros (from & Hsource & Hcheck)%(bunches_checked _ _ _ _ _ _ _ _ _ Hstep Hfrom). revert Hcheck.
    apply check_rule_sound; [assumption|now apply focus_avoids|now apply focus_exact].
  Qed.
End Step.

Theorem predecessors_sound T n q m t a s' m' boxes gs c :
  reached T n q m -> edge T t (q t) a s' -> effect T q m t a m' ->
  (weak T = false -> region_lists c = []) ->
  ~ in_region q m c -> avoids q m gs -> (exists box, In box boxes /\ in_pattern q m box) ->
  all (check_thread boxes gs c) (rules_of T) = true -> ~ in_region (update q t s') m' c.
Proof.
  intros Hreached ([a' edges] & Hg & <- & Hedge) Heffect Hno_lists Houtside Hgs Hbox Hall Hafter.
  rewrite all_spec in Hall. specialize (Hall _ (in_map _ _ _ (in_numbered _ _ _ Hg))). revert Hall.
  eapply check_thread_sound with (7 := in_map _ _ _ Hg); eauto using has_single.
Qed.
