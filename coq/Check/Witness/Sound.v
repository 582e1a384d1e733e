(** A witness that [check_witness] accepts shows that its property is reachable.

    Under SRA and RA the machine always represents a consistent graph that takes
    the threads to their states. Under SC it is always in an interleaved state, or
    part of the way through a stride from one. *)

From Coq Require Import List NArith ZArith Bool Lia.
From Sracert.Spec Require Import Graph System Program Reachable.
From Sracert.Theory.Views Require Views ViewsFacts.
From Sracert.Theory Require Import Programs.
From Sracert.Theory.Graphs Require Import Graphs Extend.
From Sracert.Check.Data Require Import PreludeFacts MapsFacts UnaryFacts.
From Sracert.Check.Threads Require Import Eval EvalFacts Step StepFacts.
From Sracert.Check.Witness Require Import Memory MemoryFacts Execution HangSound Checker.

Local Notation update := Views.update.

Lemma perform_sound m mem t e n k mem' :
  perform m mem t e n = Some (k, mem') -> exists l, yields e l k /\ performs m mem t l mem'.
Proof.
  destruct e as [k1|ks|x receive|x v k1| |]; cbn [perform yields]; try easy.
  - destruct (N.eqb n 0); intros [= <- <-]. eauto using performs_nothing.
  - rewrite get_index. destruct (nth_error ks _) eqn:Hk; intros [= <- <-].
    eauto using performs_nothing, nth_error_In.
  - destruct (read m mem t x n) as [[old now]|] eqn:Hread; [|easy].
    destruct (receive old) as [k1|new k1| |] eqn:Hold; try easy.
    + intros [= <- <-]. exists (Some (R x old)). eauto 6 using performs_read.
    + destruct (write _ _ _ _ _ _ _) eqn:Hwrite; intros [= <- <-].
      exists (Some (RMW x old new)). eauto 7 using performs_update.
  - destruct (write _ _ _ _ _ _ _) eqn:Hwrite; intros [= <- <-]. eauto using performs_write.
Qed.

Section Run.
Variables (p : program) (st : start) (bad : property).
Hypothesis Hstart : In st (starts p).
Local Notation c := (compile p).

Definition shows (run : machine) (q : tid -> state) : Prop := forall t, stands (state_of st run t) (q t).

Lemma first_shows : shows (first_machine st) (start_state st).
Proof. exact (start_stands st). Qed.

Lemma satisfies_sound run q mem e :
  shows run q -> holds_latest (shared run) mem -> satisfies c st run e = true -> holds p q mem e.
Proof.
  intros Hq Hmem. unfold satisfies, holds. destruct (eval64 _ _ e) as [z|] eqn:Hz; [|easy].
  rewrite (eval64_sound _ (observe q mem) _ _ _ Hz); [now destruct z|].
  intros [t|t r|x|x] _; cbn; rewrite ?Hmem; [f_equal; apply Hq | apply Hq | reflexivity..].
Qed.

Lemma shows_violation_sound m run spins q mem :
  shows run q -> holds_latest (shared run) mem ->
  shows_violation m p c st bad run spins = true -> violates m p bad q mem.
Proof.
  intros Hq Hmem [(e & Hin & He)%any_spec | [Hcounts Hhang]%andb_prop]%orb_prop.
  - left. eauto using satisfies_sound.
  - right. eauto using hang_ext, shows_hang_sound.
Qed.

Lemma take_step_sound m run t n run' q :
  take_step m p c st run t n = Some run' -> shows run q ->
  may_move m p c st run t = true /\
  exists l s', step p t (q t) l s' /\ performs m (shared run) t l (shared run') /\ shows run' (update q t s') /\
    match stretch run' with Some (owner, _) => owner = t /\ inside m p t s' | None => ~ inside m p t s' end.
Proof.
  unfold take_step. intros Hrun Hq. destruct (may_move _ _ _ _ _ _); [split; [reflexivity|]|easy].
  destruct (perform _ _ _ _ _) as [[k mem]|] eqn:Hperform; [|easy].
  apply perform_sound in Hperform as (l & Hyields & Hperforms).
  destruct (effect_sound _ _ _ _ _ _ (Hq t) Hyields) as (s' & Hstep & Hs'). exists l, s'.
  assert (Hshows : forall within, shows (Machine (enter (moved run) t k) mem within) (update q t s')).
  { intros within u. unfold state_of, enter, update. cbn [moved]. rewrite get_put.
    destruct (N.eqb_spec (N.of_nat u) (N.of_nat t)), (Nat.eqb_spec u t); try lia; [exact Hs' | apply Hq]. }
  pose proof (is_inside_spec m p t _ _ (proj1 Hs')) as Hinside.
  destruct (is_inside m c t k); [destruct (N.ltb _ _); [|easy]|]; injection Hrun as <-; cbn [shared stretch];
    now rewrite <- Hinside.
Qed.

Lemma take_steps_keeps m (invariant : machine -> Prop) :
  (forall run t n run', take_step m p c st run t n = Some run' -> invariant run -> invariant run') ->
  forall steps run run', take_steps m p c st run steps = Some run' -> invariant run -> invariant run'.
Proof.
  intros Hkeeps. induction steps as [|[t n] steps IH]; intros run run'; cbn [take_steps]; [congruence|].
  destruct (take_step _ _ _ _ _ _ _) eqn:Hstep; [eauto|easy].
Qed.

(** * SRA and RA *)

Definition has_graph (m : model) (run : machine) : Prop :=
  exists g q, shows run q /\ represents (shared run) g /\ consistent m g /\ execution (system_of p) g q.

Lemma first_has_graph m : has_graph m (first_machine st).
Proof.
  pose proof (blank_graph_blank (start_memory st)) as Hblank.
  exists (blank_graph (start_memory st)), (start_state st).
  split; [exact first_shows|]. split; [apply fresh_represents|]. split.
  - destruct m; cbn; auto using blank_consistent, sra_ra_consistent.
  - apply blank_execution; [assumption|]. now exists st.
Qed.

Lemma step_has_graph m run t n run' : take_step m p c st run t n = Some run' -> has_graph m run -> has_graph m run'.
Proof.
  intros Hrun (g & q & Hq & Hrep & Hg & Hexecution).
  destruct (take_step_sound _ _ _ _ _ _ Hrun Hq) as (_ & [l|] & s' & Hstep & Hperforms & Hq' & _).
  - destruct (performs_adds _ _ _ _ _ _ Hrep Hg Hperforms) as (g' & Hadds & Hrep' & Hg').
    exists g', (update q t s'). pose proof (adds_execution (system_of p) _ _ _ _ _ _ Hadds Hexecution Hstep). auto.
  - exists g, (update q t s'). replace (shared run') with (shared run) by now inversion Hperforms.
    pose proof (silent_execution (system_of p) _ _ _ _ Hexecution Hstep). auto.
Qed.

Lemma accessed_steps t k s i x :
  stands k s -> instr_at p t s = Some i -> accessed c k i = Some x ->
  exists l s', step p t s (Some l) s' /\ location l = x /\ (is_store i = true -> exists v, l = W x v).
Proof.
  intros Hs Hi. assert (Haddress : forall a,
    match compute64 c k a with Some z => location_named c z | None => None end = Some x -> address p s a x).
  { intros a. destruct (compute64 c k a) eqn:Ha; [|easy].
    unfold address. rewrite (compute64_sound _ _ _ _ _ Hs Ha). apply location_named_spec. }
  destruct i as [| | |r a|a e|r a guard e|]; try easy; intros Hx%Haddress; do 2 eexists.
  - now split; [apply (step_load _ _ _ _ _ _ 0%Z Hi Hx)|].
  - split; [apply (step_store _ _ _ _ _ _ Hi Hx)|]. eauto.
  - split; [apply (step_update _ _ _ _ _ _ _ _ 0%Z Hi Hx)|]. now destruct (Z.eqb _ 0).
Qed.

Lemma shows_race_sound run t g q :
  shows run q -> represents (shared run) g -> shows_race c st bad run t = true -> races p bad g q.
Proof.
  intros Hq Hrep. unfold shows_race, race_site. rewrite (line_at_fetch _ _ _ _ (proj1 (Hq t))).
  destruct (fetch p t (q t)) as [[mk i]|] eqn:Hline; [|easy].
  destruct (accessed c _ i) as [x|] eqn:Hx; [|easy].
  destruct (accessed_steps t _ _ i x (Hq t) (f_equal (option_map snd) Hline) Hx) as (l & s' & Hstep & Hl & Hstore).
  destruct (race_counts bad c i x) eqn:Hrace; [|easy].
  intros (y & [<-|[]] & Hbehind%N.ltb_lt%(represents_behind Hrep))%any_spec.
  apply one_of in Hrace as [[Hcounts Hrace]%both | [Hcounts Hrace]%both]; [right|left]; (split; [assumption|]).
  - destruct (Hstore Hrace) as [v ->]. now exists t, x, v, s'.
  - apply listed_in_spec in Hrace. subst x. now exists t, l, s'.
Qed.

Lemma weak_sound m run spins :
  m <> SC -> has_graph m run -> ends_bad m p c st bad run spins = true -> reachable_by (consistent m) m p bad.
Proof.
  intros Hm (g & q & Hq & Hrep & Hg & Hexecution) Hbad. exists g, q, (latest_values (shared run)).
  repeat (split; [auto using represents_latest|]). unfold ends_bad in Hbad. destruct (stretch run); [easy|].
  destruct m; [..|easy]; (apply orb_prop in Hbad as [(t & _ & Hrace)%any_spec | Hviolation];
    [right; eauto using shows_race_sound | left; now apply (shows_violation_sound _ run spins)]).
Qed.

(** * SC *)

(** [q] and [mem] are interleaved once [t] has finished a stride. *)
Definition poised (t : tid) (q : tid -> state) (mem : values) : Prop :=
  forall ls s' mem', stride SC p t (q t) mem ls s' mem' ->
    exists q', interleaved p q' mem' /\ forall u, q' u = update q t s' u.

Definition on_course (run : machine) : Prop :=
  exists q mem, shows run q /\ holds_latest (shared run) mem /\
    match stretch run with Some (t, _) => poised t q mem | None => interleaved p q mem end.

Lemma first_on_course : on_course (first_machine st).
Proof.
  exists (start_state st), (start_values st). split; [exact first_shows|].
  split; [intros x; symmetry; apply latest_fresh | now apply interleaved_start].
Qed.

Lemma step_on_course run t n run' : take_step SC p c st run t n = Some run' -> on_course run -> on_course run'.
Proof.
  intros Hrun (q & mem & Hq & Hmem & Hcourse).
  destruct (take_step_sound _ _ _ _ _ _ Hrun Hq) as (Hmay & l & s' & Hstep & Hperforms & Hq' & Hinside).
  destruct (performs_on_latest _ _ _ _ _ Hperforms Hmem) as [Henabled Hmem'].
  assert (Hpoised : poised t q mem).
  { unfold may_move in Hmay. destruct (stretch run) as [[owner taken]|]; [now apply Nat.eqb_eq in Hmay as ->|].
    intros ls s'' mem' Hstride. eexists. split; [|reflexivity].
    exact (interleaved_stride _ _ _ _ _ _ _ Hcourse (satisfies_sound _ _ _ _ Hq Hmem Hmay) Hstride). }
  unfold on_course. destruct (stretch run') as [[owner taken]|].
  - destruct Hinside as [-> Hinside]. exists (update q t s'), (after mem l). do 2 (split; [assumption|]).
    intros ls s'' mem' Hstride. rewrite ViewsFacts.update_same in Hstride.
    destruct (Hpoised _ _ _ (stride_more _ _ _ _ _ _ _ _ _ _ Hstep Henabled Hinside Hstride)) as (q' & Hq'' & Hsame).
    exists q'. split; [assumption|]. intros u. rewrite Hsame. unfold update. now destruct (Nat.eqb u t).
  - destruct (Hpoised _ _ _ (stride_last _ _ _ _ _ _ _ Hstep Henabled Hinside)) as (q' & Hq'' & Hsame).
    exists q', (after mem l). split; [|auto]. intros u. rewrite Hsame. apply Hq'.
Qed.

Lemma strong_sound run spins : on_course run -> ends_bad SC p c st bad run spins = true -> reachable SC p bad.
Proof.
  intros (q & mem & Hq & Hmem & Hcourse). unfold ends_bad. destruct (stretch run); [easy|].
  intros Hbad. exists q, mem. eauto using shows_violation_sound.
Qed.

End Run.

Theorem check_witness_sound m p bad w : check_witness m p bad w = true -> reachable m p bad.
Proof.
  unfold check_witness. rewrite get_index. destruct (nth_error _ _) as [st|] eqn:Hstart; [|easy].
  apply nth_error_In in Hstart. destruct (take_steps _ _ _ _ _ _) as [run|] eqn:Hrun; [|easy].
  pose proof (take_steps_keeps _ _ _ _ (step_has_graph p st m) _ _ _ Hrun (first_has_graph _ _ Hstart m)) as Hgraph.
  destruct m; [now apply (weak_sound _ _ _ SRA) | now apply (weak_sound _ _ _ RA) | apply strong_sound].
  exact (take_steps_keeps _ _ _ _ (step_on_course p st) _ _ _ Hrun (first_on_course _ _ Hstart)).
Qed.
