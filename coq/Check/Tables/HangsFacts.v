(** The states that the checker finds are unstuck, and so no state of a clear piece is a hang.

    Here the simulation runs the other way: each edge that the latest values
    allow is a real stride, and so is each hidden one. *)

From Coq Require Import List NArith ZArith Bool Relations Lia.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude PreludeFacts Sets SetsFacts.
From Sracert.Check.Threads Require Import Step StepFacts Atoms SettleFacts.
From Sracert.Check.Tables Require Import Paths PathsFacts Edges EdgesFacts Simulation TreesFacts Hangs.
Import ListNotations.

Lemma item_positions {A} (table : list A) i a : nth_error table (N.to_nat i) = Some a -> item (positions table) i = i.
Proof. intros Ha. apply item_array_of. now rewrite nth_error_map, nth_number, Ha, N2Nat.id. Qed.

Lemma has_only i table j : has (only i table) j = true -> item table j = i.
Proof.
  unfold only. generalize i at 2. revert j. induction table as [a|even IH0 odd IH1]; intros j rest.
  - now destruct (N.eqb_spec a i).
  - destruct (N.odd rest); rewrite has_fork, item_Halves; destruct (N.odd j); eauto; easy.
Qed.

Lemma only_listed {A} (table : list A) i j a :
  nth_error table (N.to_nat j) = Some a -> has (only i (positions table)) j = true -> j = i.
Proof. intros Ha <-%has_only. symmetry. eapply item_positions, Ha. Qed.

(** * The fixed point, for any notion of being unstuck *)

Section Standing.
  Variables (at_state : tid -> N) (at_value : loc -> N) (unstuck : N -> Prop).
  Notation in_piece := (in_piece at_state at_value).

  Definition all_unstuck (s : set) : Prop := forall j, has s j = true -> unstuck j.
  Definition allowed (read : loc * set) : Prop := has (snd read) (at_value (fst read)) = true.

  (** If the way is open and its target unstuck, then [goal] holds. *)
  Definition leads (goal : Prop) (w : way) : Prop :=
    Forall allowed (way_reads w) -> (forall j, way_target w = Some j -> unstuck j) -> goal.

  Definition sound_suspect (s : suspect) : Prop := Forall (leads (all_unstuck (suspect_entry s))) (suspect_ways s).
  Definition sound_standing (st : standing) : Prop := all_unstuck (fst st) /\ Forall sound_suspect (snd st).

  Lemma certain_allowed d read : in_piece d -> certain d read = true -> allowed read.
  Proof. intros Hd Hsubset. apply (has_subset _ _ _ Hsubset), (has_set_in _ _ _ (OfLocation _) Hd). Qed.

  Lemma good_unstuck known w : all_unstuck known -> good known w = true -> forall j, way_target w = Some j -> unstuck j.
  Proof. unfold good. intros Hknown Hgood j Hj. rewrite Hj in Hgood. auto. Qed.

  Lemma contribute_allowed x s sofar : Exists allowed (contribute x s sofar) -> allowed (x, s) \/ Exists allowed sofar.
  Proof.
    induction sofar as [|[y s'] sofar IH]; cbn [contribute]; [now rewrite Exists_cons|].
    destruct (Nat.eqb_spec x y) as [<-|]; rewrite !Exists_cons; [|tauto].
    unfold allowed at 1 3 4. cbn [fst snd]. rewrite has_union, orb_true_iff. tauto.
  Qed.

  Lemma gets_out_sound d known goal ways : in_piece d -> all_unstuck known -> Forall (leads goal) ways ->
    forall sofar, gets_out d known ways sofar = true -> goal \/ Exists allowed sofar.
  Proof.
    intros Hd Hknown. induction 1 as [|w ways Hw _ IH]; intros sofar; cbn [gets_out].
    { intros (read & Hin & Hread)%any_spec. right. apply Exists_exists. eauto using certain_allowed. }
    destruct (good known w) eqn:Hgood; [|apply IH].
    assert (Hopen : Forall allowed (filter (fun read => negb (certain d read)) (way_reads w)) -> goal).
    { rewrite Forall_forall. intros Hrest. apply Hw; [|eauto using good_unstuck]. apply Forall_forall. intros read Hin.
      destruct (certain d read) eqn:Hread; [eauto using certain_allowed|]. apply Hrest, filter_In. now rewrite Hread. }
    destruct (filter _ _) as [|[x s] [|? ?]]; [auto| |apply IH].
    intros [Hgoal|[Hread|Hsofar]%contribute_allowed]%IH; auto.
  Qed.

  Lemma sweep_sound d st : in_piece d -> sound_standing st -> sound_standing (sweep d st).
  Proof.
    intros Hd [Hknown Hsuspects]. unfold sweep. assert (Hstart : sound_standing (fst st, [])) by (split; cbn; auto).
    revert Hstart. generalize (fst st, @nil suspect).
    induction Hsuspects as [|s suspects Hs _ IH]; intros [known rest] [Hknown' Hrest]; [now split|].
    apply IH. destruct (gets_out d known _ []) eqn:Hout; split; cbn [fst snd] in *; auto.
    apply (gets_out_sound _ _ _ _ Hd Hknown' Hs) in Hout as [Hentry|Hnone]; [|inversion Hnone].
    intros j. rewrite has_union. intros [|]%orb_true_iff; auto.
  Qed.

  Lemma saturate_sound d st : in_piece d -> sound_standing st -> sound_standing (saturate d st).
  Proof.
    intros Hd. unfold saturate. generalize (length (snd st)). intros fuel. revert st.
    induction fuel as [|fuel IH]; intros st Hst; cbn [sweeps]; [assumption|].
    destruct (_ =? _); auto using sweep_sound.
  Qed.

  Lemma add_way_leads goal x s target ways :
    leads goal (Way [(x, s)] target) -> Forall (leads goal) ways -> Forall (leads goal) (add_way x s target ways).
  Proof.
    intros Hnew. induction 1 as [|[[|[y s'] [|? ?]] target'] ways Hw Hways IH]; cbn [add_way]; auto.
    destruct (if option_eqb _ _ _ then _ else _) eqn:Hsame; [|auto].
    apply both in Hsame as [<-%(option_decides _ N_decides) <-%Nat.eqb_eq]. constructor; [|assumption].
    intros Hread%Forall_inv. unfold allowed in Hread. cbn [fst snd] in Hread. rewrite has_union in Hread.
    apply orb_true_iff in Hread as [Hread|Hread]; [apply Hnew|apply Hw]; now repeat constructor.
  Qed.

  Lemma condense_sound st : sound_standing st -> sound_standing (condense st).
  Proof.
    intros [Hknown Hsuspects]. split; [exact Hknown|]. apply Forall_map. revert Hsuspects. apply Forall_impl.
    intros s. unfold sound_suspect. cbn [suspect_entry suspect_ways].
    induction 1 as [|w ways Hw _ IH]; [constructor|]. cbn [merge_ways fold_right].
    destruct (way_reads w) as [|[x values] [|? ?]] eqn:Hreads; auto. apply add_way_leads; [|exact IH].
    intros Hopen Htarget. apply Hw; [now rewrite Hreads|].
    destruct (good (fst st) w) eqn:Hgood; eauto using good_unstuck.
  Qed.
End Standing.

(** * Real threads *)

Section Hangs.
  Variables (m : model) (p : program) (bad : property) (L : listing).
  Variables (q : tid -> state) (mem : values) (at_state : tid -> N) (at_value : loc -> N).
  Hypothesis Hmatches : matches m p bad L q mem at_state at_value.
  Notation w := (workings_of m p bad L).
  Notation c := (compile p).

  (** It is stuck and, if [idle], not merely idle. *)
  Definition doomed (idle : bool) (t : tid) (s : state) : Prop :=
    stuck m p t mem s /\ (idle = true -> ~ idles m p t mem s).

  Lemma doomed_stride idle t s ls s' mem' : doomed idle t s -> stride m p t s mem ls s' mem' ->
    Forall quiet ls /\ mark_at p t s <> Some Progress /\ doomed idle t s'.
  Proof.
    intros [Hstuck Hidle] Hstride. destruct (proj2 (Hstuck s (rt_refl _ _ _)) _ _ _ Hstride) as [Hquiet Hmark].
    assert (Hspins : forall s'', spins m p t mem s' s'' -> spins m p t mem s s'').
    { intros s''. apply rt_trans, rt_step. eauto. }
    do 2 (split; [assumption|]). split; [intros s'' Hs''; auto|].
    intros Hflag (s'' & Hs'' & Hat). apply (Hidle Hflag). exists s''. auto.
  Qed.

  Definition unstuck (idle : bool) (t : tid) (i : N) : Prop :=
    forall k s, listed_state L t i k -> near m p bad t k s -> ~ doomed idle t s.

  Lemma unstuck_placed idle t i s : unstuck idle t i -> placed m p bad L t i s -> ~ doomed idle t s.
  Proof.
    intros Hunstuck (k & Hk & Htracks) Hdoomed.
    apply (tracks_reaches _ _ _ _ (doomed idle t)) in Htracks
      as (s' & Hs' & Hdoomed'); [eapply Hunstuck; eassumption| |assumption].
    intros k0 k1 s0 [Hsilent _]%hidden_spec Hs0 Hdoomed0.
    destruct (silent_stride_taken _ _ _ _ mem _ _ _ _ Hsilent Hs0) as (ls & s1 & mem' & Hstride & _ & Hs1).
    exists s1. split; [assumption|]. eapply doomed_stride; eassumption.
  Qed.

  Lemma edge_is_stride t k s tr label target :
    In (Edge tr label target) (moves_from m w t k) -> fits at_value tr -> near m p bad t k s ->
    exists ls s' mem', stride m p t s mem ls s' mem' /\ placed m p bad L t target s' /\
      (Forall quiet ls -> loud tr = false).
  Proof.
    intros ([tr' last] & Hmove & Hends)%in_moves_from Hfits Hs.
    pose proof (move_of_spec m p bad L t tr' last) as Hspec. rewrite Hmove in Hspec.
    destruct Hspec as (<- & _ & k' & -> & Htarget).
    apply (ends_stride m p bad _ t _ _ (numbered_values_at m p bad L _ _ (proj2 Hmatches)) _ _ _ Hfits) in Hends
      as [_ Hreal].
    destruct (Hreal _ _ Hs (untouched_follows mem)) as (ls & s' & mem' & Hstride & Hs' & Hloud). eauto 7.
  Qed.

  Section Root.
    Variable values : loc -> array N.
    Hypothesis Hvalues : forall x, values x = positions (value_table L x).

    Lemma ways_of_lead idle t i k s : near m p bad t k s -> doomed idle t s ->
      Forall (leads at_value (unstuck idle t) False) (ways_of c values idle t (Outgoing i k (moves_from m w t k))).
    Proof.
      intros Hs Hdoomed. unfold ways_of. cbn [node_state node_moves]. rewrite (near_fetch _ _ _ _ _ _ Hs).
      assert (Hedges : forall progress, (progress = true -> mark_at p t s = Some Progress) ->
                Forall (leads at_value (unstuck idle t) False) (edge_ways values progress (moves_from m w t k))).
      { intros progress Hprogress. apply Forall_forall.
        intros way ([tr label target|] & Hmove & Hway)%in_flat_map; [|easy].
        destruct Hway as [<-|[]]. intros Hopen Htarget. cbn [way_reads way_target] in *.
        destruct (edge_is_stride _ _ s _ _ _ Hmove) as (ls & s' & mem' & Hstride & Hplaced & Hloud); [|assumption|].
        - intros x j Hin. rewrite Forall_map, Forall_forall in Hopen. apply Hopen in Hin.
          unfold allowed in Hin. cbn [fst snd] in Hin. rewrite Hvalues in Hin.
          exact (only_listed _ _ _ _ (proj2 Hmatches x) Hin).
        - destruct (doomed_stride _ _ _ _ _ _ Hdoomed Hstride) as (Hquiet & Hmark & Hdoomed').
          destruct progress; [auto|]. rewrite (Hloud Hquiet) in Htarget. eapply unstuck_placed; eauto. }
      destruct Hdoomed as [Hstuck Hidle]. destruct (Hstuck s (rt_refl _ _ _)) as [Hstop _].
      assert (Hnot_idle : idle = true -> mark_at p t s <> Some Idle).
      { intros Hflag Hmark. apply (Hidle Hflag). exists s. split; [apply rt_refl|assumption]. }
      unfold instr_at, mark_at in *. destruct (fetch p t s) as [[mk instr]|]; [|now apply (Hedges false)].
      destruct instr as [| | | | | |why]; [..|now destruct (Hstop why)];
        (destruct mk; [now apply (Hedges false)..|now apply (Hedges true)|]);
        (destruct idle; [now destruct Hnot_idle|now apply (Hedges false)]).
    Qed.

    Lemma at_root_sound idle t : sound_standing at_value (unstuck idle t) (at_root c L values (nodes_of m w L) idle t).
    Proof.
      apply condense_sound, (saturate_sound at_state); [easy|]. split; [easy|].
      apply Forall_map, Forall_forall. unfold rev'. rewrite <- rev_alt. intros n (i & k & Hk & ->)%in_rev%in_nodes.
      apply Forall_forall. cbn [suspect_entry suspect_ways node_position].
      intros way Hway Hopen Htarget j Hj k' s Hk' Hs Hdoomed. apply (only_listed _ _ _ _ Hk') in Hj as ->.
      unfold listed_state in Hk, Hk'. rewrite Hk in Hk'. injection Hk' as <-.
      exact (proj1 (Forall_forall _ _) (ways_of_lead idle t i k s Hs Hdoomed) _ Hway Hopen Htarget).
    Qed.
  End Root.

  Lemma ended_states_complete t :
    instr_at p t (q t) = Some (Stop Ended) -> has (ended_states c L t) (at_state t) = true.
  Proof.
    intros Hended. destruct (proj1 Hmatches t) as (k & Hk & Htracks). unfold ended_states.
    rewrite has_select, (item_array_of _ _ _ _ Hk).
    now apply (has_ended_spec _ _ _ _ (proj1 (tracks_stopped _ _ _ _ _ _ _ Htracks Hended))).
  Qed.

  Definition sound_outlook (o : outlook) : Prop :=
    let t := outlook_thread o in
    ended o = ended_states c L t /\
    sound_standing at_value (unstuck false t) (force (strictly o)) /\
    sound_standing at_value (unstuck true t) (force (with_idle o)).

  Definition sound_outlooks (os : list outlook) : Prop :=
    map outlook_thread os = List.seq 0 (length (threads p)) /\ Forall sound_outlook os.

  Lemma no_hang_sound d os :
    in_piece at_state at_value d -> sound_outlooks os -> no_hang d os = true -> ~ hang m p q mem.
  Proof.
    intros Hd [Hthreads Hsound] Hclear [Hall (t & Ht & Hstuck & Hidle)]. rewrite Forall_forall in Hsound.
    pose proof (fun t => has_set_in _ _ _ (OfThread t) Hd) as Hhas. cbn [entry_of] in Hhas.
    apply one_of in Hclear as [(o & Ho & [Hended Hknown]%both)%any_spec|Hknown].
    - destruct (Hsound _ Ho) as (Hends & [Hunstuck _] & _). apply (in_map outlook_thread) in Ho.
      rewrite Hthreads, in_seq in Ho. destruct (Hall _ (proj2 Ho)) as [Hstop%ended_states_complete|Hstuck'].
      + rewrite Hends in Hended. eauto using has_disjoint.
      + eapply unstuck_placed; [eapply Hunstuck, has_subset; eauto|apply Hmatches|now split].
    - assert (Hin : In t (map outlook_thread os)) by (rewrite Hthreads; apply in_seq; lia).
      apply in_map_iff in Hin as (o & <- & Ho). destruct (Hsound _ Ho) as (_ & _ & Hunstuck & _).
      apply (proj1 (all_spec _ _) Hknown) in Ho.
      eapply unstuck_placed; [eapply Hunstuck, has_subset; eauto|apply Hmatches|now split].
  Qed.

  Theorem check_hangs_sound covered tr : length (listed_states L) = length (threads p) ->
    never_covered at_state at_value covered -> check_hangs c L (nodes_of m w L) covered tr = true -> ~ hang m p q mem.
  Proof.
    intros Hlength Hnever Hcheck.
    apply (check_tree_clear L _ _ (entries_listed _ _ _ _ _ _ _ _ Hmatches) _ _ _ sound_outlooks) in Hcheck
      as (d & os & Hd & Hos & Hclear); [eauto using no_hang_sound|assumption| |].
    - intros [t|x] d os Hd [Hthreads Hsound]; [now split|]. split; cbn [refine_outlooks]; [now rewrite map_map|].
      apply Forall_map. revert Hsound. apply Forall_impl. intros o (Hended & Hstrictly & Hidle).
      split; [exact Hended|]. split; now apply (saturate_sound at_state).
    - split; [now rewrite map_map, map_id, Hlength|]. apply Forall_map, Forall_forall. intros t _.
      split; [reflexivity|]. split; apply at_root_sound; intros x; now rewrite memo_same.
  Qed.
End Hangs.
