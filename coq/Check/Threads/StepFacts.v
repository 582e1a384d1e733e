(** [effect_at] against the specification's [step], both ways. *)

From Coq Require Import List ZArith Lia.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Maps MapsFacts Memo.
From Sracert.Check.Threads Require Import EvalFacts Step.

(** Snapshot [k] stands for state [s]. *)
Definition stands (k : snapshot) (s : state) : Prop :=
  pc s = snap_pc k /\ forall r, regs s r = get_reg (snap_regs k) r.

(** The steps that an effect offers. *)
Definition yields (e : effect) (l : option label) (k' : snapshot) : Prop :=
  match e with
  | Silent k => l = None /\ k' = k
  | Choice ks => l = None /\ In k' ks
  | Storing x v k => l = Some (W x v) /\ k' = k
  | Reading x receive => exists v,
      (l = Some (R x v) /\ receive v = Loaded k') \/
      (exists new, l = Some (RMW x v new) /\ receive v = Updated new k')
  | Blocked | Faulted => False
  end.

(** The labels of the steps that a fault may hide. *)
Definition faults (e : effect) (l : option label) : Prop :=
  match e with
  | Reading x receive => exists v,
      (l = Some (R x v) /\ receive v = GuardFault) \/
      (exists new, l = Some (RMW x v new) /\ (receive v = GuardFault \/ receive v = ValueFault))
  | Faulted => True
  | _ => False
  end.

Lemma get_set_reg l r v j : get_reg (set_reg l r v) j = if N.eqb j r then v else get_reg l j.
Proof.
  induction l as [|[k w] l IH]; cbn; [reflexivity|].
  destruct (N.compare_spec r k) as [<-|Hlt|Hgt]; cbn; rewrite ?IH; try now destruct (N.eqb j r).
  destruct (N.eqb_spec j k), (N.eqb_spec j r); auto. lia.
Qed.

Lemma regs_eqb_eq a : forall b, regs_eqb a b = true -> a = b.
Proof.
  induction a as [|[r v] a IH]; intros [|[k w] b]; cbn; try easy.
  destruct (N.eqb_spec r k) as [->|]; [|easy]. destruct (Z.eqb_spec v w) as [->|]; [|easy].
  intros Hrest. f_equal. auto.
Qed.

Lemma snapshot_eqb_eq a b : snapshot_eqb a b = true -> a = b.
Proof.
  destruct a as [i a], b as [j b]. unfold snapshot_eqb. cbn.
  destruct (N.eqb_spec i j) as [->|]; [|easy]. now intros ->%regs_eqb_eq.
Qed.

Lemma get_sparse l : forall k r,
  get_reg (sparse k l) r = if N.ltb r k then 0%Z else nth (N.to_nat (r - k)) l 0%Z.
Proof.
  induction l as [|v l IH]; intros k r.
  - cbn. now destruct (N.ltb r k), (N.to_nat (r - k)).
  - transitivity (if N.eqb r k then v else get_reg (sparse (N.succ k) l) r).
    + destruct v; cbn; auto. destruct (N.eqb_spec r k) as [->|]; auto.
      now rewrite IH, (proj2 (N.ltb_lt _ _) (N.lt_succ_diag_r k)).
    + rewrite IH. destruct (N.eqb_spec r k) as [->|Hne].
      * now rewrite N.ltb_irrefl, N.sub_diag.
      * destruct (N.ltb_spec r k), (N.ltb_spec r (N.succ k)); auto; try lia.
        now replace (N.to_nat (r - k)) with (S (N.to_nat (r - N.succ k))) by lia.
Qed.

Lemma start_stands st t : stands (start_snapshot st t) (start_state st t).
Proof. split; [reflexivity|]. intros r. cbn. rewrite get_sparse, N.sub_0_r. now destruct r. Qed.

Lemma restore_stands k : stands k (restore k).
Proof. now split. Qed.

Lemma line_at_fetch p t k s : pc s = snap_pc k -> line_at (compile p) t k = fetch p t s.
Proof.
  intros Hpc. unfold line_at, fetch. cbn [compile code_tries].
  change (@Blank (option (mark * instr))) with (index (@nil (mark * instr))).
  now rewrite map_nth, get_index, Hpc.
Qed.

Lemma is_inside_spec m p t k s : pc s = snap_pc k -> is_inside m (compile p) t k = true <-> inside m p t s.
Proof.
  intros Hpc. unfold is_inside, inside, mark_of, mark_at. rewrite (line_at_fetch _ _ _ _ Hpc).
  destruct m, (fetch p t s) as [[[] i]|]; now split.
Qed.

Lemma has_ended_spec p t k s :
  pc s = snap_pc k -> has_ended (compile p) t k = true <-> instr_at p t s = Some (Stop Ended).
Proof.
  intros Hpc. unfold has_ended, instr_at. rewrite (line_at_fetch _ _ _ _ Hpc).
  now destruct (fetch p t s) as [[mk [| | | | | |[]]]|].
Qed.

Lemma compute64_sound p k s e v : stands k s -> compute64 (compile p) k e = Some v -> compute p s e = v.
Proof. intros [_ Hregs] Hv. eapply eval64_sound; [exact Hv|auto]. Qed.

Lemma jump_stands k s target : stands k s -> stands (jump_to k target) (jump s target).
Proof. now intros [_ Hregs]. Qed.

Lemma advance_stands k s : stands k s -> stands (advance k) (next s).
Proof. intros Hs. unfold advance, next. rewrite (proj1 Hs). now apply jump_stands. Qed.

Lemma assign_stands k s r v : stands k s -> stands (assign_to k r v) (assign s r v).
Proof. intros [Hpc Hregs]. split; cbn; [congruence|]. intros j. now rewrite get_set_reg, Hregs. Qed.

Lemma location_named_spec p z x :
  location_named (compile p) z = Some x <-> z = Z.of_nat x /\ x < locations p.
Proof.
  unfold location_named. cbn [compile location_count location_at].
  replace (match z with Zpos k => cached Pos.to_nat k | _ => 0 end) with (Z.to_nat z)
    by (destruct z; now rewrite ?cached_same).
  destruct (Z.leb_spec 0 z), (Z.ltb_spec z (Z.of_nat (locations p))); split; try easy; try lia.
  - intros [= <-]. lia.
  - intros [-> _]. now rewrite Nat2Z.id.
Qed.

Lemma with_address_yields p k s a access l k' :
  stands k s -> yields (with_address (compile p) k a access) l k' ->
  exists x, address p s a x /\ yields (access x) l k'.
Proof.
  intros Hs. unfold with_address, address. destruct (compute64 _ k a) as [z|] eqn:Hz; [|easy].
  rewrite (compute64_sound _ _ _ _ _ Hs Hz).
  destruct (location_named _ z) as [x|] eqn:Hx; [|easy]. apply location_named_spec in Hx. eauto.
Qed.

Lemma address_named p k s a x z :
  stands k s -> address p s a x -> compute64 (compile p) k a = Some z ->
  location_named (compile p) z = Some x.
Proof.
  intros Hs Ha Hz. apply location_named_spec. now rewrite <- (compute64_sound _ _ _ _ _ Hs Hz).
Qed.

Lemma effect_at_instr p t k s : stands k s ->
  effect_at (compile p) t k =
  match instr_at p t s with Some i => instr_effect (compile p) k i | None => Blocked end.
Proof.
  intros [Hpc _]. unfold effect_at, instr_at. rewrite (line_at_fetch _ _ _ _ Hpc).
  now destruct (fetch p t s) as [[]|].
Qed.

Lemma receive_update_spec p k s guard e : stands k s ->
  match receive_update (compile p) k guard e with
  | Loaded k' => k' = k /\ Z.eqb (compute p s guard) 0 = true
  | Updated new k' => k' = k /\ Z.eqb (compute p s guard) 0 = false /\ compute p s e = new
  | GuardFault => True
  | ValueFault => Z.eqb (compute p s guard) 0 = false
  end.
Proof.
  intros Hs. unfold receive_update. destruct (compute64 _ k guard) as [g|] eqn:Hg; [|easy].
  rewrite (compute64_sound _ _ _ _ _ Hs Hg).
  destruct (compute64 _ k e) eqn:He, g; eauto using compute64_sound.
Qed.

(** What the checker computes, the program can do. *)
Theorem effect_sound p t k s l k' :
  stands k s -> yields (effect_at (compile p) t k) l k' -> exists s', step p t s l s' /\ stands k' s'.
Proof.
  intros Hs. rewrite (effect_at_instr _ _ _ _ Hs).
  destruct (instr_at p t s) as [[r e|test target|targets|r a|a e|r a guard e|why]|] eqn:Hi;
    cbn [instr_effect]; try easy.
  - destruct (compute64 _ k e) eqn:He; [|easy]. intros [-> ->].
    rewrite <- (compute64_sound _ _ _ _ _ Hs He). eauto using step_assign, assign_stands.
  - destruct (compute64 _ k test) eqn:He; [|easy]. intros [-> ->].
    rewrite <- (compute64_sound _ _ _ _ _ Hs He). eexists. split; [eapply step_branch, Hi|].
    destruct (Z.eqb _ 0); auto using advance_stands, jump_stands.
  - intros [-> (target & <- & Hin)%in_map_iff]. eauto using step_choose, jump_stands.
  - intros (x & Hx & v & Hv)%(with_address_yields _ _ _ _ _ _ _ Hs).
    destruct Hv as [[-> [= <-]]|(new & _ & [=])]. eauto using step_load, assign_stands.
  - intros (x & Hx & Hv)%(with_address_yields _ _ _ _ _ _ _ Hs).
    destruct (compute64 _ k e) eqn:He; [|easy]. destruct Hv as [-> ->].
    rewrite <- (compute64_sound _ _ _ _ _ Hs He). eauto using step_store, advance_stands.
  - intros (x & Hx & v & Hv)%(with_address_yields _ _ _ _ _ _ _ Hs).
    pose proof (assign_stands _ _ r v Hs) as Hs'.
    pose proof (receive_update_spec p _ _ guard e Hs') as Hspec.
    pose proof (step_update _ _ _ _ _ _ _ _ v Hi Hx) as Hstep. cbv zeta in Hstep.
    destruct Hv as [[-> Hv]|(new & -> & Hv)]; rewrite Hv in Hspec.
    + destruct Hspec as [-> Hguard]. rewrite Hguard in Hstep. eauto.
    + destruct Hspec as (-> & Hguard & <-). rewrite Hguard in Hstep. eauto.
Qed.

(** What the program can do, the checker computes, unless it faults. *)
Theorem effect_complete p t k s l s' :
  stands k s -> step p t s l s' ->
  (exists k', yields (effect_at (compile p) t k) l k' /\ stands k' s') \/
  faults (effect_at (compile p) t k) l.
Proof.
  intros Hs Hstep. rewrite (effect_at_instr _ _ _ _ Hs).
  destruct Hstep as [r e Hi|test target Hi|targets target Hi Hin|r a x v Hi Hx|a x e Hi Hx|r a x guard e v Hi Hx s'];
    rewrite Hi; cbn [instr_effect]; unfold with_address.
  4-6: destruct (compute64 _ k a) eqn:Ha; [rewrite (address_named _ _ _ _ _ _ Hs Hx Ha)|now right].
  - destruct (compute64 _ k e) eqn:He; [left|now right].
    rewrite (compute64_sound _ _ _ _ _ Hs He). cbn. eauto using assign_stands.
  - destruct (compute64 _ k test) eqn:He; [left|now right].
    rewrite (compute64_sound _ _ _ _ _ Hs He). cbn.
    destruct (Z.eqb _ 0); eauto using advance_stands, jump_stands.
  - left. exists (jump_to k target). cbn. auto using in_map, jump_stands.
  - left. exists (assign_to k r v). cbn. eauto 6 using assign_stands.
  - destruct (compute64 _ k e) eqn:He; [left|now right].
    rewrite (compute64_sound _ _ _ _ _ Hs He). cbn. eauto using advance_stands.
  - pose proof (assign_stands _ _ r v Hs) as Hs'.
    pose proof (receive_update_spec p _ _ guard e Hs') as Hspec. subst s'. cbn [yields faults].
    destruct (receive_update _ _ guard e) eqn:Hv.
    + destruct Hspec as [-> ->]. left. eauto 6.
    + destruct Hspec as (-> & -> & ->). left. eauto 8.
    + right. exists v. destruct (Z.eqb _ 0); eauto.
    + right. exists v. rewrite Hspec. eauto.
Qed.

(** A labelled step accesses the location that [accessed] names, unless the address faults. *)
Lemma step_accessed p t k s l s' : stands k s -> step p t s (Some l) s' ->
  exists i, instr_at p t s = Some i /\
    (accessed (compile p) k i = Some (location l) \/ instr_effect (compile p) k i = Faulted) /\
    (forall x v, l = W x v -> exists a e, i = Store a e).
Proof.
  intros Hs Hstep.
  inversion Hstep as [| | |r a x v Hi Hx|a x e Hi Hx|r a x guard e v Hi Hx s1]; subst;
    eexists; (split; [exact Hi|]); cbn [accessed instr_effect]; unfold with_address;
    (split; [destruct (compute64 _ k a) eqn:Ha; [left; rewrite (address_named _ _ _ _ _ _ Hs Hx Ha)|now right]|]);
    try destruct (Z.eqb _ 0); eauto; easy.
Qed.
