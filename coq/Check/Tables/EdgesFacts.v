(** Each path from a listed state is an edge of its automaton, or lies in an escape's cube.
    Each race lies in a race's cube. *)

From Coq Require Import List NArith ZArith Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Theory.Views Require Import Views ViewsFacts.
From Sracert.Check.Data Require Import Prelude PreludeFacts HashingFacts Unary UnaryFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Runs.
From Sracert.Check.Threads Require Import Step StepFacts LiveFacts Settle SettleFacts.
From Sracert.Check.Tables Require Import Paths PathsFacts Edges.
Import ListNotations.

Definition listed_value (L : listing) (x : loc) (i : N) (v : option value) : Prop :=
  nth_error (value_table L x) (N.to_nat i) = Some v.

Definition listed_state (L : listing) (t : tid) (i : N) (k : snapshot) : Prop :=
  nth_error (state_table L t) (N.to_nat i) = Some k.

(** If [l] reads, its value is at position [i]. *)
Definition reads_entry (L : listing) (l : option label) (i : N) : Prop :=
  match l with Some (R x v) | Some (RMW x v _) => listed_value L x i (Some v) | _ => True end.

Definition spells (L : listing) (l : option label) (i : N) (a : action) : Prop :=
  match l with
  | None => a = []
  | Some (R x _) => a = [Access x (Some i) None]
  | Some (W x v) => exists j, listed_value L x j (Some v) /\ a = [Access x None (Some j)]
  | Some (RMW x _ v) => exists j, listed_value L x j (Some v) /\ a = [Access x (Some i) (Some j)]
  end.

(** The label [a] is [l], with positions for its values. *)
Definition stands_for_label (L : listing) (l : option label) (a : action) : Prop :=
  exists i, reads_entry L l i /\ spells L l i a.

Lemma demand_decides : decides demand_eqb.
Proof.
  intros [a reads] [b reads'] [Hflag%eqb_prop Hreads]%both. f_equal; [exact Hflag|].
  revert Hreads. apply list_decides. now intros [x i] [y j] [->%Nat.eqb_eq ->%N.eqb_eq]%both.
Qed.

Lemma automaton_complete nodes n tr label target : In n nodes -> In (Edge tr label target) (node_moves n) ->
  exists g, In g (automaton nodes) /\ group_action g = label /\ In (node_position n, target) (group_edges g).
Proof.
  intros Hn Hmove. unfold automaton. set (all_edges := flat_map _ nodes).
  destruct (gather_complete hash_action _ (list_decides _ access_decides) all_edges label (node_position n, target))
    as (edges & Hgroup & Hedge).
  - apply in_flat_map. exists n. split; [assumption|]. apply in_flat_map. eexists. split; [exact Hmove|now left].
  - exists (Group label edges). split; [|auto]. apply in_map_iff. now exists (label, edges).
Qed.

Lemma in_sources_mask l i : In i l -> N.testbit (sources_mask l) i = true.
Proof.
  enough (Hbelow : forall high low, N.testbit (N.shiftl high low) i = true \/ In i l ->
                                    N.testbit (mask_below high low l) i = true) by (intros Hi; apply Hbelow; auto).
  induction l as [|j l IH]; intros high low Hi; [now destruct Hi|]. cbn [mask_below In] in *.
  destruct (N.leb_spec j low).
  - apply IH. rewrite N.shiftl_lor, N.shiftl_shiftl, N.sub_add by assumption.
    change (N.testbit (N.setbit (N.shiftl high low) j) i = true \/ In i l). rewrite N.setbit_iff. tauto.
  - apply N.setbit_iff. specialize (IH high low). tauto.
Qed.

(** Memory offers thread [t] what an escape asks of it. *)
Definition met (d : demand) (t : tid) (mem : memory N) : Prop :=
  forall x i, In (x, i) (snd d) -> if fst d then exists mem', read_step mem t x i mem' else latest_of mem x = i.

Lemma escape_cubes_complete m t nodes n tr q mem :
  In n nodes -> In (Escape tr) (node_moves n) -> q t = node_position n -> met (demand_of m tr) t mem ->
  exists d, In d (escape_cubes m t nodes) /\ in_cube d q mem.
Proof.
  intros Hn Hmove Hq Hmet. unfold escape_cubes. set (escapes := flat_map _ nodes).
  destruct (gather_complete hash_demand _ demand_decides escapes (demand_of m tr) (q t))
    as (sources & Hgroup & Hsource).
  { apply in_flat_map. exists n. split; [assumption|]. apply in_flat_map. eexists. split; [exact Hmove|]. rewrite Hq.
    now left. }
  eexists. split; [exact (in_map _ _ _ Hgroup)|]. cbv beta iota. unfold escape_cube, met in *.
  destruct (fst (demand_of m tr)); (split; [intros u s [[= <- <-]|[]]; now apply in_sources_mask|split]); try easy.
  - intros u l ([x i] & [= <- <-] & (mem' & [j msg Hview Hat Hcontent])%Hmet)%in_map_iff.
    exists j, msg. repeat split; auto. left. apply (mask_of_spec [i]). now left.
  - intros y s ([x i] & [= <- <-] & ->%Hmet)%in_map_iff. apply (mask_of_spec [i]). now left.
Qed.

Lemma race_cubes_complete bad c t nodes n x q mem :
  In n nodes -> In x (race_site bad c t (node_state n)) -> q t = node_position n ->
  sound_memory mem -> view_of mem t x < last_index mem x ->
  exists d, In d (race_cubes bad c t nodes) /\ in_cube d q mem.
Proof.
  intros Hn Hsite Hq Hsound Hbehind. unfold race_cubes. set (sites := flat_map _ nodes).
  destruct (gather_complete to_binary _ nat_decides sites x (q t)) as (sources & Hgroup & Hsource).
  { apply in_flat_map. exists n. split; [assumption|]. rewrite Hq. now apply (in_map (fun x => (x, _))). }
  eexists. split; [exact (in_map _ _ _ Hgroup)|].
  split; [intros u s [[= <- <-]|[]]; now apply in_sources_mask|]. split; [easy|]. intros u l [[= <- <-]|[]].
  destruct (thread_closed _ Hsound t x) as (msg & Hat & _). exists (view_of mem t x), msg. repeat split; auto.
  right. split; [reflexivity|]. now apply Nat.eqb_neq, Nat.lt_neq.
Qed.

(** A labelled step from a tracked state accesses the location that its instruction names. *)
Lemma tracks_accessed m p bad t k s l s' :
  tracks m p bad t k s -> step p t s (Some l) s' -> ~ faults (effect_at (compile p) t k) None ->
  exists mk i, line_at (compile p) t k = Some (mk, i) /\ Step.accessed (compile p) k i = Some (location l) /\
    forall x v, l = W x v -> exists a e, i = Store a e.
Proof.
  intros Htracks Hstep Hno_fault. pose proof (tracks_labelled _ _ _ _ _ _ _ _ Htracks Hstep) as Hnear.
  destruct (live_registers_preserved _ _ _ _ _ _ _ _ Hnear Hstep) as (b & Hb & _).
  destruct (step_accessed _ _ _ _ _ _ (restore_stands k) Hb) as (i & Hi & Haccess & Hstore).
  rewrite (effect_at_instr _ _ _ _ (restore_stands k)), Hi in Hno_fault.
  destruct Haccess as [Haccess|Hfault]; [|rewrite Hfault in Hno_fault; now destruct Hno_fault].
  rewrite (line_at_fetch p t k (restore k) eq_refl). unfold instr_at in Hi.
  destruct (fetch p t _) as [[mk i']|]; [|easy]. injection Hi as ->. eauto.
Qed.

Lemma racing_site m p bad t k s l s' :
  tracks m p bad t k s -> step p t s (Some l) s' -> ~ faults (effect_at (compile p) t k) None ->
  (data_races bad = true /\ In (location l) (plain p)) \/ (write_races bad = true /\ exists x v, l = W x v) ->
  In (location l) (race_site bad (compile p) t k).
Proof.
  intros Htracks Hstep Hno_fault Hcounts. unfold race_site.
  destruct (tracks_accessed _ _ _ _ _ _ _ _ Htracks Hstep Hno_fault) as (mk & i & -> & -> & Hstore).
  replace (race_counts bad (compile p) i (location l)) with true; [now left|]. symmetry. apply one_of.
  destruct Hcounts as [[-> Hplain]|[-> (x & v & (a & e & ->)%Hstore)]]; [right|now left].
  now apply listed_in_spec.
Qed.

Lemma in_all_threads p t : t < length (threads p) -> In t (all_threads p).
Proof. intros Ht. apply in_seq. auto using Nat.le_0_l. Qed.

Lemma nth_all_threads {A} (f : tid -> list A) p t : t < length (threads p) -> nth t (map f (all_threads p)) [] = f t.
Proof.
  intros Ht. apply nth_error_nth, map_nth_error. unfold all_threads.
  rewrite (nth_error_nth' _ 0), seq_nth; now rewrite ?seq_length.
Qed.

Lemma read_then_write x i v new changes :
  note_write (note_read untouched x i v) x new changes = Trail [(x, i)] [(x, (new, true))] (changes || false).
Proof. unfold note_write, overwrite. cbn. now rewrite Nat.eqb_refl. Qed.

Lemma in_intersection c d q mem : in_cube c q mem -> in_cube d q mem -> in_cube (intersection c d) q mem.
Proof.
  intros (Hat & Hlatest & Hlists) (Hat' & Hlatest' & Hlists'). repeat split; intros i s [Hin|Hin]%in_app_or; auto.
Qed.

Section Listing.
  Variables (m : model) (p : program) (bad : property) (L : listing).
  Notation w := (workings_of m p bad L).

  Lemma numbered_values_spec x i v : In (i, v) (numbered_values w x) <-> listed_value L x i v.
  Proof. cbn [workings_of numbered_values]. rewrite memo_same. apply in_number. Qed.

  Lemma numbered_values_at at_value (mem : values) : (forall x, listed_value L x (at_value x) (mem x)) ->
    forall x v, In (at_value x, v) (numbered_values w x) <-> v = mem x.
  Proof.
    intros Hmem x v. rewrite numbered_values_spec. specialize (Hmem x). unfold listed_value in *. split; congruence.
  Qed.

  Lemma reading_way x receive i v : listed_value L x i (Some v) ->
    In (let tr := note_read untouched x i v in
        match receive v with
        | Loaded k => (tr, Some k)
        | Updated new k => (note_write tr x new (negb (Z.eqb v new)), Some k)
        | GuardFault => (tr, None)
        | ValueFault => (note_write tr x v true, None)
        end) (ways_on (numbered_values w) (Reading x receive) untouched).
  Proof.
    intros Hi. apply in_map_iff. exists (v, note_read untouched x i v). split; [reflexivity|].
    apply in_flat_map. exists (i, Some v). split; [now apply numbered_values_spec|now left].
  Qed.

  Lemma value_position_listed x v i : value_position w x v = Some i -> listed_value L x i v.
  Proof. cbn [workings_of value_position]. rewrite memo_same. apply position_sound, option_decides, Z_decides. Qed.

  (** Entry [i] of thread [t]'s table stands for state [s]. *)
  Definition placed (t : tid) (i : N) (s : state) : Prop := exists k, listed_state L t i k /\ tracks m p bad t k s.

  Lemma settled_placed t k s i : state_position w t (settled w t k) = Some i -> near m p bad t k s -> placed t i s.
  Proof.
    cbn [workings_of state_position settled]. rewrite !memo_same.
    intros Hi%(position_sound _ _ snapshot_eqb_eq) Hs. eexists. split; [exact Hi|now apply settle_tracks].
  Qed.

  Lemma in_nodes t n : In n (nodes_of m w L t) <->
    exists i k, listed_state L t i k /\ n = Outgoing i k (moves_from m w t k).
  Proof.
    unfold nodes_of. rewrite memo_same, in_map_iff. split.
    - intros ([i k] & <- & Hk%in_number). eauto.
    - intros (i & k & Hk%in_number & ->). now exists (i, k).
  Qed.

  Lemma in_moves_from t k mv : In mv (moves_from m w t k) <->
    exists path, move_of w t path = mv /\ ends m p (numbered_values w) t stride_limit k untouched path.
  Proof.
    unfold moves_from. rewrite in_map_iff. change (code w) with (compile p). setoid_rewrite in_paths.
    split; intros (path & Hmove & Hends); exists path; cbn [In] in *; tauto.
  Qed.

  Lemma move_of_spec t tr last :
    match move_of w t (tr, last) with
    | Edge tr' label target => tr' = tr /\ all_some (access_of w tr) (touched tr) = Some label /\
        exists k, last = Some k /\ forall s, near m p bad t k s -> placed t target s
    | Escape tr' => tr' = tr
    end.
  Proof.
    unfold move_of. destruct last as [k|]; [|reflexivity]. destruct (all_some _ _); [|reflexivity].
    destruct (state_position w t _) eqn:Htarget; [destruct (is_barred w _)|]; eauto 7 using settled_placed.
  Qed.

  Lemma start_entries_sound st states values :
    length (listed_states L) = length (threads p) -> length (listed_values L) = locations p ->
    start_entries p w st = Some (states, values) ->
    (forall t, placed t (nth t states 0%N) (start_state st t)) /\
    (forall x, listed_value L x (nth x values 0%N) (start_values st x)).
  Proof.
    intros Hthreads Hlocations. unfold start_entries.
    destruct (Nat.eqb_spec (length (start_registers st)) (length (threads p))) as [Hregisters|]; [|easy].
    destruct (Nat.eqb_spec (length (start_memory st)) (locations p)) as [Hmemory|]; [|easy].
    destruct (all_some (fun t => state_position w t _) _) as [states'|] eqn:Hstates; [|easy].
    destruct (all_some _ (combine _ _)) as [values'|] eqn:Hvalues; [|easy]. intros [= -> ->]. split.
    - intros t. destruct (all_some_positions _ _ _ t 0%N Hstates) as [Hlisted Hbeyond].
      pose proof (stands_near m p bad t _ _ (start_stands st t)) as Hnear.
      destruct (Nat.lt_ge_cases t (length (threads p))) as [Ht|Ht]; [eauto using settled_placed|].
      rewrite (Hbeyond Ht). unfold start_snapshot in Hnear. rewrite nth_overflow in Hnear by now rewrite Hregisters.
      exists (Snap 0%N []). split; [|now exists 0, (Snap 0%N [])].
      unfold listed_state, state_table. now rewrite nth_overflow by now rewrite Hthreads.
    - clear Hstates. rewrite <- Hlocations in Hmemory. revert values Hmemory Hvalues.
      unfold listed_value, value_table, start_values. cbn [workings_of value_finders]. generalize (start_memory st).
      clear Hlocations. induction (listed_values L) as [|table tables IH]; intros [|v memory] values Hmemory;
        try discriminate; cbn.
      { now intros [= <-] []. }
      destruct (value_finder table v) as [i|] eqn:Hi; [|easy]. destruct (all_some _ _) eqn:Hlater; [|easy].
      intros [= <-] [|x]; [|exact (IH _ _ (eq_add_S _ _ Hmemory) Hlater x)].
      exact (position_sound _ _ (option_decides _ Z_decides) _ _ _ Hi).
  Qed.
End Listing.
