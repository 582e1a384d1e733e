(** A thread of the erased program keeps in step with the original. It has the same
    labels, but for the erased values, and it is stuck wherever the original is. *)

From Coq Require Import List NArith ZArith Bool Lia Relations.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps MapsFacts.
From Sracert.Check.Erasure Require Import Values ValuesFacts Checker Expressions Graphs.
Import ListNotations.

Definition blanking (e : erasure) (x : loc) : value -> value := erase_value e (Z.of_nat x).

Lemma close_blanking e x v : close (erased_how e) v (blanking e x v).
Proof. unfold blanking, erase_value. destruct (is_erased_at _ _); [apply close_collapsed|easy]. Qed.

Lemma no_thread p t s l s' : length (threads p) <= t -> ~ step p t s l s'.
Proof.
  intros Hbeyond Hstep. assert (Hnone : instr_at p t s = None).
  { unfold instr_at, fetch. rewrite nth_overflow by assumption. now destruct (N.to_nat (pc s)). }
  destruct Hstep; congruence.
Qed.

Lemma steps_determined p t s mem l l' a b :
  step p t s l a -> step p t s l' b -> enabled mem l -> enabled mem l' -> pc a = pc b -> l = l' /\ a = b.
Proof.
  assert (Hloc : forall ad x y, address p s ad x -> address p s ad y -> x = y) by (unfold address; lia).
  intros Ha Hb. destruct Ha as [? ? Hi|? ? Hi|? ? Hi|? ? x v Hi Hx|? x ? Hi Hx|? ? x ? ? v Hi Hx sa],
    Hb as [? ? Hj|? ? Hj|? ? Hj|? ? y w Hj Hy|? y ? Hj Hy|? ? y ? ? w Hj Hy sb];
    rewrite Hi in Hj; try discriminate Hj; injection Hj; intros; subst; try destruct (Hloc _ _ _ Hx Hy); auto.
  - cbn in *. now subst.
  - cbn in *. now replace w with v by congruence.
  - assert (v = w) as <-; [|now split]. do 2 destruct (Z.eqb _ 0); cbn in *; congruence.
Qed.

Section Steps.
  Variables (e : erasure) (p : program) (conditions : list (expr observable)).
  Hypothesis Hcheck : check_erasure e p conditions = true.

  Notation p' := (erase e p).
  Notation blank := (blanking e).
  Notation how := (erased_how e).
  Notation likeness_on mask := (likeness_of how (N.testbit mask)).
  Notation erased_at t := (surely_erased (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t)).
  Notation kept_at t := (surely_kept (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t)).
  Notation intact_past t := (intact_after how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t)).
  Notation line_of t := (erase_line how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t)).

  Definition agree_on (mask : N) (s s' : state) : Prop := agree how (N.testbit mask) (regs s) (regs s').

  (** [s] is a state of the original, [s'] one of the erased program, and the note of their place is true. *)
  Record alike (t : tid) (s s' : state) : Prop := {
    same_pc : pc s' = pc s;
    intact_agree : agree_on (intact (note_of e t (pc s))) s s';
    passed_false : forall k, In k (passed (note_of e t (pc s))) -> compute p s (test_of p t k) = 0%Z
  }.

  (** ** The code *)

  Lemma thread_count : length (threads p') = length (threads p).
  Proof. cbn. now rewrite map_length, seq_length. Qed.

  Lemma fetch_erased t s s' : pc s' = pc s -> fetch p' t s' = option_map (line_of t (pc s)) (fetch p t s).
  Proof.
    intros Hpc. unfold fetch. rewrite Hpc. destruct (Nat.lt_ge_cases t (length (threads p))) as [Ht|Ht].
    - rewrite (nth_indep _ _ (erase_thread e p 0)) by now rewrite thread_count. cbn [threads erase].
      rewrite map_nth, seq_nth by assumption. unfold erase_thread. rewrite nth_error_map, nth_number, N2Nat.id.
      cbn [Nat.add]. now destruct (nth_error _ _).
    - rewrite !nth_overflow by now rewrite ?thread_count. now destruct (N.to_nat _).
  Qed.

  Lemma instr_erased t s s' : pc s' = pc s ->
    instr_at p' t s' = option_map (fun i => snd (line_of t (pc s) (Unmarked, i))) (instr_at p t s).
  Proof. intros Hpc. unfold instr_at. rewrite (fetch_erased _ _ _ Hpc). now destruct (fetch p t s) as [[mk []]|]. Qed.

  Lemma stops_alike t s s' why : alike t s s' -> instr_at p' t s' = Some (Stop why) <-> instr_at p t s = Some (Stop why).
  Proof. intros [Hpc _ _]. rewrite (instr_erased _ _ _ Hpc). now destruct (instr_at p t s) as [[]|]. Qed.

  Lemma marks_alike t s s' : alike t s s' ->
    mark_at p' t s' = mark_at p t s \/
    mark_at p' t s' = Some Progress /\ mark_at p t s <> Some Inner /\ forall l s2, step p t s l s2 -> ~ quiet l.
  Proof.
    intros [Hpc _ _]. unfold mark_at. rewrite (fetch_erased _ _ _ Hpc).
    destruct (fetch p t s) as [[mk [| | | | |r a guard new|]]|] eqn:Hfetch; auto. cbn [option_map erase_line fst].
    destruct (erased_at t (pc s) a); [destruct (always_changes r guard new) eqn:Hchanges|]; try (destruct mk; now left).
    assert (Hloud : forall l s2, step p t s l s2 -> ~ quiet l).
    { intros l s2 Hstep. destruct Hstep as [? ? Hi|? ? Hi|? ? Hi|? ? ? ? Hi|? ? ? Hi|? ? x ? ? v Hi _ s2];
        unfold instr_at in Hi; rewrite Hfetch in Hi; try discriminate Hi. injection Hi as <- <- <- <-.
      destruct (always_changes_sound (lookups p) (regs s2) _ _ _ Hchanges) as [Hguard%Z.eqb_neq Hnew].
      unfold compute. rewrite Hguard. intros Hsame. apply Hnew. rewrite <- Hsame. cbn. now rewrite N.eqb_refl. }
    destruct mk; auto; now right.
  Qed.

  Lemma inside_alike m t s s' : alike t s s' -> inside m p' t s' <-> inside m p t s.
  Proof. unfold inside. intros [->|(-> & Hmark & _)]%marks_alike; [easy|]. split; now intros []. Qed.

  Lemma code_checked t :
    check_code how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t) (nth t (threads p) []) = true.
  Proof.
    apply andb_prop in Hcheck as [_ Hall]. rewrite all_spec in Hall.
    destruct (Nat.lt_ge_cases t (Nat.max (length (threads p)) (length (erasure_notes e)))).
    - apply Hall, in_seq. lia.
    - unfold note_of, notes_of. now rewrite !nth_overflow by lia.
  Qed.

  Lemma line_checked t s i : instr_at p t s = Some i ->
    check_operands how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t) (pc s) i = true /\
    forall exit, In exit (exits (pc s) i) ->
      check_exit how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t) (pc s) i exit = true.
  Proof.
    unfold instr_at, fetch. destruct (nth_error _ _) as [[mk i']|] eqn:Hline; [|easy]. intros [= ->].
    destruct (andb_prop _ _ (code_checked t)) as [_ Hall]. rewrite all_spec in Hall.
    apply in_number, Hall, andb_prop in Hline as [Hoperands Hexits]. now rewrite all_spec in Hexits.
  Qed.

  (** ** Starts and conditions *)

  Lemma starts_alike st t : alike t (start_state st t) (start_state (erase_start e st) t).
  Proof.
    split; [reflexivity|easy|]. destruct (andb_prop _ _ (code_checked t)) as [Hnone _]. cbn [pc start_state].
    now destruct (passed _).
  Qed.

  Lemma starts_blanked st : blanked blank (start_values st) (start_values (erase_start e st)).
  Proof.
    intros x. unfold start_values. rewrite <- !nth_default_eq. unfold nth_default. cbn [start_memory erase_start].
    rewrite nth_error_map, nth_number. destruct (nth_error _ x); [|easy]. cbn. now rewrite nat_N_Z.
  Qed.

  Lemma holds_alike q q' mem mem' c :
    (forall t, alike t (q t) (q' t)) -> blanked blank mem mem' -> In c (constraint p :: conditions) ->
    holds p' q' mem' c <-> holds p q mem c.
  Proof.
    intros Hq Hmem Hc. apply andb_prop in Hcheck as [Hall _]. rewrite all_spec in Hall. unfold holds. cbn [lookups erase].
    enough (Hagree : agree how (is_intact e) (observe q mem) (observe q' mem')).
    { now rewrite <- !Z.eqb_neq, (like_decided _ _ _ _ (likeness_sound _ _ _ _ _ c Hagree) (Hall _ Hc)). }
    intros [t|t r|x|x]; cbn; rewrite ?Hmem.
    - now rewrite (same_pc _ _ _ (Hq t)).
    - destruct (intact_agree _ _ _ (Hq t) r) as [Hclose Hsame]. split; [assumption|].
      intros Hintact. apply Hsame. cbn. now rewrite N.lor_spec, Hintact.
    - destruct (mem x); [|easy]. split; [apply close_blanking|].
      intros Hintact%negb_true_iff. unfold blanking, erase_value. now rewrite Hintact.
    - now destruct (mem x).
  Qed.

  (** ** Addresses *)

  Lemma span_sound t s s' a x : alike t s s' -> address p s a x ->
    let (low, high) := span_after (Z.of_nat (locations p)) (test_of p t) (passed (note_of e t (pc s))) a in
    (low <= Z.of_nat x < high)%Z.
  Proof.
    intros [_ _ Hfalse] [Hx Hbelow]. induction (passed _) as [|k rest IH]; cbn [span_after].
    - destruct a; cbn in Hx; lia.
    - destruct (checked_span _ a) as [[low high]|] eqn:Hspan; [|apply IH; auto using in_cons].
      rewrite <- Hx. apply (checked_span_sound _ _ _ _ _ _ Hspan), Hfalse, in_eq.
  Qed.

  Lemma erased_sound t s s' a x v :
    alike t s s' -> address p s a x -> erased_at t (pc s) a = true -> blank x v = collapsed how v.
  Proof.
    intros Hs Hx. pose proof (span_sound _ _ _ _ _ Hs Hx) as Hspan. unfold surely_erased, blanking, erase_value.
    destruct (span_after _ _ _ a) as [low high]. intros (span & Hin & [Hlow%Z.leb_le Hhigh%Z.leb_le]%andb_prop)%any_spec.
    replace (is_erased_at e _) with true; [easy|]. symmetry. apply any_spec. exists span. split; [assumption|].
    apply andb_true_intro. split; [apply Z.leb_le|apply Z.ltb_lt]; lia.
  Qed.

  Lemma kept_sound t s s' a x v : alike t s s' -> address p s a x -> kept_at t (pc s) a = true -> blank x v = v.
  Proof.
    intros Hs Hx. pose proof (span_sound _ _ _ _ _ Hs Hx) as Hspan. unfold surely_kept, blanking, erase_value.
    destruct (span_after _ _ _ a) as [low high]. rewrite all_spec. intros Hall.
    destruct (is_erased_at e _) eqn:Herased; [|easy].
    apply any_spec in Herased as (span & Hin%Hall & [Hlow%Z.leb_le Hhigh%Z.ltb_lt]%andb_prop).
    apply orb_prop in Hin as [Hin%Z.leb_le|Hin%Z.leb_le]; lia.
  Qed.

  (** ** Steps *)

  Lemma compute_like mask s s' x : agree_on mask s s' -> like how (likeness_on mask x) (compute p s x) (compute p' s' x).
  Proof. apply likeness_sound. Qed.

  Lemma compute_agrees mask s s' x :
    agree_on mask s s' -> is_same (likeness_on mask x) = true -> compute p' s' x = compute p s x.
  Proof. intros Hagree Hsame. symmetry. exact (like_same _ _ _ _ (compute_like _ _ _ x Hagree) Hsame). Qed.

  Lemma test_agrees mask s s' x : agree_on mask s s' -> is_decided how (likeness_on mask x) = true ->
    (compute p' s' x =? 0)%Z = (compute p s x =? 0)%Z.
  Proof. intros Hagree Hdecided. symmetry. exact (like_decided _ _ _ _ (compute_like _ _ _ x Hagree) Hdecided). Qed.

  Lemma address_agrees t s s' a x : alike t s s' -> is_same (likeness_on (intact (note_of e t (pc s))) a) = true ->
    address p' s' a x <-> address p s a x.
  Proof. intros [_ Hagree _] Honly. unfold address. now rewrite (compute_agrees _ _ _ _ Hagree Honly). Qed.

  Lemma assign_agrees mask s s' r v v' (stays : bool) : agree_on mask s s' -> close how v v' -> (stays = true -> v' = v) ->
    agree_on (if stays then N.setbit mask r else N.clearbit mask r) (assign s r v) (assign s' r v').
  Proof.
    intros Hagree Hclose Hv j. cbn [regs assign]. specialize (Hagree j).
    destruct stays; [rewrite N.setbit_iff|rewrite N.clearbit_iff]; destruct (N.eqb_spec j r); intuition congruence.
  Qed.

  Lemma written_agrees t s s' a x mask s2 s2' new : alike t s s' -> address p s a x -> agree_on mask s2 s2' ->
    check_written how (erased_spans e) (Z.of_nat (locations p)) (test_of p t) (note_of e t) (pc s) a
      (likeness_on mask new) = true ->
    compute p' s2' (if erased_at t (pc s) a then collapsing how new else new) = blank x (compute p s2 new).
  Proof.
    intros Hs Hx Hagree. unfold check_written. destruct (erased_at t (pc s) a) eqn:Herased.
    - intros Hclose. rewrite (erased_sound _ _ _ _ _ _ Hs Hx Herased). unfold compute at 1. rewrite collapsing_eval.
      symmetry. exact (like_close _ _ _ _ (compute_like _ _ _ new Hagree) Hclose).
    - intros [Hkept Hsame]%andb_prop. rewrite (kept_sound _ _ _ _ _ _ Hs Hx Hkept). eauto using compute_agrees.
  Qed.

  Lemma arrives t s s' i s2 s2' (tested : bool) :
    alike t s s' -> instr_at p t s = Some i -> In (pc s2, tested) (exits (pc s) i) -> pc s2' = pc s2 ->
    agree_on (intact_past t (pc s) i) s2 s2' -> (forall r, is_spared i r = true -> regs s2 r = regs s r) ->
    (tested = true -> compute p s2 (test_of p t (pc s)) = 0%Z) -> alike t s2 s2'.
  Proof.
    intros Hs Hi Hexit Hpc Hagree Hspared Htested.
    apply (line_checked _ _ _ Hi), andb_prop in Hexit as [Hintact%N.eqb_eq Hpassed]. cbn [fst snd] in *.
    split; [assumption| |].
    - intros r. split; [apply Hagree|]. rewrite <- Hintact, N.land_spec. intros [_ Hr]%andb_prop. now apply Hagree.
    - rewrite all_spec in Hpassed. intros k [[Htrue ->%N.eqb_eq]%andb_prop|[Hold Honly]%andb_prop]%Hpassed%orb_prop; [auto|].
      apply any_spec in Hold as (k' & Hin & <-%N.eqb_eq). rewrite <- (passed_false _ _ _ Hs _ Hin).
      now apply (mentions_only_eval _ _ _ _ _ Honly).
  Qed.

  (** Where the erased thread goes from [s'] when the original goes from [s] to [s2]. *)
  Definition follow (t : tid) (s s2 s' : state) : state :=
    match instr_at p t s with
    | Some (Assign r new) => assign s' r (compute p' s' new)
    | Some (Load r a | Update r a _ _) => assign s' r (blank (Z.to_nat (compute p s a)) (regs s2 r))
    | _ => jump s' (pc s2)
    end.

  Lemma step_forth t s s' l s2 : alike t s s' -> step p t s l s2 ->
    step p' t s' (option_map (relabel blank) l) (follow t s s2 s') /\ alike t s2 (follow t s s2 s').
  Proof.
    intros Hs Hstep. pose proof Hs as [Hpc Hagree _]. pose proof (instr_erased t _ _ Hpc) as Hi'. unfold follow.
    assert (Hassigned : forall i r v v', instr_at p t s = Some i -> exits (pc s) i = [(N.succ (pc s), false)] ->
      is_spared i r = false -> agree_on (intact_past t (pc s) i) (assign s r v) (assign s' r v') ->
      alike t (assign s r v) (assign s' r v')).
    { intros i r v v' Hi Hexits Hr Hafter. apply (arrives t s s' i _ _ false); try easy.
      - rewrite Hexits. now left.
      - cbn. now rewrite Hpc.
      - intros j Hj. cbn. destruct (N.eqb_spec j r); congruence. }
    destruct Hstep as [r new Hi|test target Hi|targets target Hi Ht|r a x v Hi Hx|a x new Hi Hx|r a x guard new v Hi Hx s2];
      rewrite Hi in Hi' |- *; cbn [option_map erase_line snd] in Hi';
      destruct (line_checked _ _ _ Hi) as [Hoperands _]; cbn [check_operands] in Hoperands.
    - split; [now apply step_assign|]. apply (Hassigned _ _ _ _ Hi); [easy|cbn; now rewrite N.eqb_refl|].
      apply assign_agrees; eauto using compute_agrees, like_close, compute_like.
    - pose proof (step_branch _ _ _ _ _ Hi') as Hstep. rewrite (test_agrees _ _ _ _ Hagree Hoperands) in Hstep.
      unfold next in *. rewrite Hpc in Hstep. destruct (Z.eqb_spec (compute p s test) 0) as [Hfalse|]; (split; [exact Hstep|]).
      + apply (arrives t s s' _ _ _ true Hs Hi); try easy; [destruct test as [[]| | | |]; cbn; auto; discriminate|].
        intros _. unfold test_of. rewrite get_index. unfold instr_at, fetch in Hi.
        destruct (nth_error _ _) as [[mk i]|]; [|easy]. now injection Hi as ->.
      + apply (arrives t s s' _ _ _ false Hs Hi); try easy. destruct test as [[]| | | |]; now left.
    - split; [eapply step_choose; eassumption|]. apply (arrives t s s' _ _ _ false Hs Hi); try easy.
      now apply (in_map (fun target => (target, false))).
    - rewrite (proj1 Hx), Nat2Z.id. cbn [regs assign]. rewrite N.eqb_refl. split.
      + eapply step_load; [eassumption|]. now apply (address_agrees t s).
      + apply (Hassigned _ _ _ _ Hi); [easy|cbn; now rewrite N.eqb_refl|]. apply assign_agrees; eauto using kept_sound, close_blanking.
    - apply andb_prop in Hoperands as [Ha Hnew]. split.
      + cbn [option_map relabel next pc jump]. rewrite <- (written_agrees _ _ _ _ _ _ _ _ _ Hs Hx Hagree Hnew).
        rewrite <- Hpc at 2. eapply step_store; [eassumption|]. now apply (address_agrees t s).
      + apply (arrives t s s' _ _ _ false Hs Hi); try easy. now left.
    - apply andb_prop in Hoperands as [[Ha Hguard]%andb_prop Hnew].
      rewrite (proj1 Hx), Nat2Z.id. cbn [regs assign s2]. rewrite N.eqb_refl.
      assert (Hafter : agree_on (intact_past t (pc s) (Update r a guard new)) s2 (assign s' r (blank x v))).
      { apply assign_agrees; eauto using kept_sound, close_blanking. }
      split; [|apply (Hassigned _ _ _ _ Hi); [easy|cbn; now rewrite N.eqb_refl|assumption]].
      pose proof (step_update _ _ _ _ _ x _ _ (blank x v) Hi' (proj2 (address_agrees _ _ _ _ _ Hs Ha) Hx)) as Hstep.
      cbv zeta in Hstep.
      rewrite (test_agrees _ _ _ _ Hafter Hguard), (written_agrees _ _ _ _ _ _ _ _ _ Hs Hx Hafter Hnew) in Hstep.
      now destruct (Z.eqb _ 0).
  Qed.

  Lemma enabled_forth mem mem' l : blanked blank mem mem' -> enabled mem l -> enabled mem' (option_map (relabel blank) l).
  Proof. intros Hmem. destruct l as [[]|]; cbn; auto; rewrite Hmem; now intros ->. Qed.

  Lemma after_blanked mem mem' l :
    blanked blank mem mem' -> blanked blank (after mem l) (after mem' (option_map (relabel blank) l)).
  Proof. intros Hmem y. destruct l as [[x|x|x]|]; cbn; auto; destruct (Nat.eqb_spec y x) as [->|]; auto. Qed.

  Lemma step_back t s s' mem mem' l' s2' :
    alike t s s' -> blanked blank mem mem' -> step p' t s' l' s2' -> enabled mem' l' ->
    exists l s2, step p t s l s2 /\ enabled mem l /\ l' = option_map (relabel blank) l /\ alike t s2 s2'.
  Proof.
    intros Hs Hmem Hstep' Henabled'. pose proof Hs as [Hpc Hagree _].
    assert (exists l s2, step p t s l s2 /\ enabled mem l /\ pc s2 = pc s2') as (l & s2 & Hstep & Henabled & Hpc2).
    { assert (Hread : forall x v', mem' x = Some v' -> exists v, mem x = Some v).
      { intros x v'. rewrite Hmem. destruct (mem x); [eauto|easy]. }
      destruct Hstep' as [r new Hi'|test target Hi'|targets target Hi' Ht|r a x v Hi' Hx|a x new Hi' Hx|r a x guard new v Hi' Hx s2'];
        rewrite (instr_erased t _ _ Hpc) in Hi'; destruct (instr_at p t s) as [[]|] eqn:Hi; try discriminate Hi';
        destruct (line_checked _ _ _ Hi) as [Hoperands _]; cbn [check_operands] in Hoperands;
        cbn [option_map erase_line snd] in Hi'; injection Hi'; intros; subst.
      - do 2 eexists. split; [apply step_assign, Hi|]. cbn. now rewrite Hpc.
      - do 2 eexists. split; [apply step_branch, Hi|]. rewrite (test_agrees _ _ _ _ Hagree Hoperands).
        destruct (Z.eqb _ 0); cbn; now rewrite ?Hpc.
      - do 2 eexists. split; [eapply step_choose; eassumption|easy].
      - apply (address_agrees _ _ _ _ _ Hs Hoperands) in Hx. destruct (Hread _ _ Henabled') as [old Hold].
        do 2 eexists. split; [apply (step_load _ _ _ _ _ _ old Hi Hx)|]. cbn. now rewrite Hpc.
      - apply andb_prop in Hoperands as [Ha _]. apply (address_agrees _ _ _ _ _ Hs Ha) in Hx.
        do 2 eexists. split; [apply (step_store _ _ _ _ _ _ Hi Hx)|]. cbn. now rewrite Hpc.
      - apply andb_prop in Hoperands as [[Ha _]%andb_prop _]. apply (address_agrees _ _ _ _ _ Hs Ha) in Hx.
        destruct (Hread x v) as [old Hold]; [now destruct (Z.eqb _ 0)|].
        do 2 eexists. split; [apply (step_update _ _ _ _ _ _ _ _ old Hi Hx)|].
        split; [now destruct (Z.eqb (compute p _ _) 0)|]. cbn. now rewrite Hpc. }
    destruct (step_forth _ _ _ _ _ Hs Hstep) as [Hfollows Halike].
    destruct (steps_determined _ _ _ mem' _ _ _ _ Hstep' Hfollows) as [-> ->]; eauto 6 using enabled_forth.
    now rewrite (same_pc _ _ _ Halike).
  Qed.

  (** ** Strides *)

  Lemma stride_forth m t s mem ls s2 mem2 : stride m p t s mem ls s2 mem2 ->
    forall s' mem', alike t s s' -> blanked blank mem mem' ->
    exists ls' s2' mem2', stride m p' t s' mem' ls' s2' mem2' /\ alike t s2 s2' /\ blanked blank mem2 mem2'.
  Proof.
    induction 1 as [s mem l s2 Hstep Henabled Hinside|s mem l s1 ls s2 mem2 Hstep Henabled Hinside _ IH];
      intros s' mem' Hs Hmem; destruct (step_forth _ _ _ _ _ Hs Hstep) as [Hstep' Halike];
      rewrite <- (inside_alike _ _ _ _ Halike) in Hinside.
    - do 3 eexists. split; [apply stride_last; eauto using enabled_forth|auto using after_blanked].
    - destruct (IH _ _ Halike (after_blanked _ _ l Hmem)) as (ls' & s2' & mem2' & Hstride & Hrest).
      do 3 eexists. split; [eapply stride_more; eauto using enabled_forth|eassumption].
  Qed.

  Lemma stride_back m t s' mem' ls' s2' mem2' : stride m p' t s' mem' ls' s2' mem2' ->
    forall s mem, alike t s s' -> blanked blank mem mem' ->
    exists ls s2 mem2, stride m p t s mem ls s2 mem2 /\ ls' = map (option_map (relabel blank)) ls /\ alike t s2 s2'.
  Proof.
    induction 1 as [s' mem' l' s2' Hstep' Henabled' Hinside|s' mem' l' s1' ls' s2' mem2' Hstep' Henabled' Hinside _ IH];
      intros s mem Hs Hmem; destruct (step_back _ _ _ _ _ _ _ Hs Hmem Hstep' Henabled') as (l & s1 & Hstep & Henabled & -> & Halike);
      rewrite (inside_alike _ _ _ _ Halike) in Hinside.
    - exists [l], s1. eauto using stride_last.
    - destruct (IH _ _ Halike (after_blanked _ _ l Hmem)) as (ls & s2 & mem2 & Hstride & -> & Hrest).
      exists (l :: ls), s2. eauto using stride_more.
  Qed.

  (** ** Hangs *)

  Section Hangs.
    Variables (m : model) (mem mem' : values).
    Hypothesis Hmem : blanked blank mem mem'.

    Lemma spins_back t s' s2' : spins m p' t mem' s' s2' ->
      forall s, alike t s s' -> stuck m p t mem s -> exists s2, spins m p t mem s s2 /\ alike t s2 s2'.
    Proof.
      intros Hspins%clos_rt_rtn1 s Hs Hstuck.
      induction Hspins as [|s1' s2' (ls' & later' & Hstride' & _) _ (s1 & Hspins & Hs1)]; [exists s; split; [apply rt_refl|easy]|].
      destruct (stride_back _ _ _ _ _ _ _ Hstride' _ _ Hs1 Hmem) as (ls & s2 & later & Hstride & _ & Hs2).
      exists s2. split; [|assumption]. apply (rt_trans _ _ _ _ _ Hspins), rt_step. exists ls, later.
      split; [assumption|]. now apply (Hstuck _ Hspins) in Hstride.
    Qed.

    Lemma stuck_forth t s s' : alike t s s' -> stuck m p t mem s -> stuck m p' t mem' s'.
    Proof.
      intros Hs Hstuck s1' Hspins'. destruct (spins_back _ _ _ Hspins' _ Hs Hstuck) as (s1 & [Hruns Hstrides]%Hstuck & Hs1).
      split; [intros why; now rewrite (stops_alike _ _ _ _ Hs1)|]. intros ls' s2' later' Hstride'.
      destruct (stride_back _ _ _ _ _ _ _ Hstride' _ _ Hs1 Hmem) as (ls & s2 & later & Hstride & -> & _).
      destruct (Hstrides _ _ _ Hstride) as [Hquiet Hmark]. split.
      - apply Forall_map. revert Hquiet. apply Forall_impl. intros [[]|]; cbn; congruence.
      - destruct (marks_alike _ _ _ Hs1) as [->|(_ & _ & Hloud)]; [assumption|].
        destruct Hstride; apply Forall_inv in Hquiet; exfalso; eapply Hloud; eassumption.
    Qed.

    Lemma hang_forth q q' : (forall t, alike t (q t) (q' t)) -> hang m p q mem -> hang m p' q' mem'.
    Proof.
      intros Hq [Hall (t & Ht & Hstuck & Hbusy)]. unfold hang. rewrite thread_count. split.
      - intros u [Hended|Hu]%Hall; [left; now rewrite (stops_alike _ _ _ _ (Hq u))|eauto using stuck_forth].
      - exists t. split; [assumption|]. split; [eauto using stuck_forth|]. intros (s' & Hspins' & Hidle). apply Hbusy.
        destruct (spins_back _ _ _ Hspins' _ (Hq t) Hstuck) as (s & Hspins & [Hmark|[Hmark _]]%marks_alike); [|congruence].
        exists s. split; congruence.
    Qed.
  End Hangs.
End Steps.
