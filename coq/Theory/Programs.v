(** Facts about core programs: finitely many threads move, and a hang depends only on which strides there are. *)

From Coq Require Import List Arith Relations.
From Sracert.Spec Require Import Graph System Program Reachable.

Lemma program_threads p t s l s' : moves (system_of p) t s l s' -> t < length (threads p).
Proof.
  intros Hstep. apply Nat.nle_gt. intros Hbeyond.
  assert (Hnone : instr_at p t s = None).
  { unfold instr_at, fetch. rewrite nth_overflow by assumption. now destruct (BinNat.N.to_nat (pc s)). }
  destruct Hstep; congruence.
Qed.

(** Each stride under [m] from [mem] is one under [m'] from [mem']. *)
Definition strides_within (p : program) (m : model) (mem : values) (m' : model) (mem' : values) : Prop :=
  forall t s ls s' later, stride m p t s mem ls s' later -> exists later', stride m' p t s mem' ls s' later'.

Lemma spins_within p m mem m' mem' t s s' :
  strides_within p m mem m' mem' -> spins m p t mem s s' -> spins m' p t mem' s s'.
Proof.
  intros Hwithin. induction 1 as [s s' (ls & later & [later' Hstride]%Hwithin & Hquiet) | |].
  - apply rt_step. eauto.
  - apply rt_refl.
  - eapply rt_trans; eassumption.
Qed.

Lemma hang_by_strides p m mem m' mem' q :
  strides_within p m mem m' mem' -> strides_within p m' mem' m mem -> hang m p q mem -> hang m' p q mem'.
Proof.
  intros Hforth Hback. assert (Hstuck : forall t s, stuck m p t mem s -> stuck m' p t mem' s).
  { intros t s Hs s' [Hruns Hstrides]%(spins_within _ _ _ _ _ _ _ _ Hback)%Hs. split; [assumption|].
    intros ls s'' later [later' Hstride]%Hback. eauto. }
  intros [Hall (t & Ht & Hs & Hbusy)]. split.
  - intros u [Hended | Hu]%Hall; auto.
  - exists t. split; [assumption|]. split; [auto|]. intros (s' & Hs' & Hidle). apply Hbusy.
    exists s'. eauto using spins_within.
Qed.

(** * Hangs mean the same under SRA and RA *)

Lemma weak_strides p m m' mem : m <> SC -> m' <> SC -> strides_within p m mem m' mem.
Proof.
  intros Hm Hm' t s ls s' later Hstride. destruct Hstride as [| ? ? ? ? ? ? ? _ _ [Hsc _]]; [|easy].
  eexists. apply stride_last; try assumption. now intros [Hsc _].
Qed.

Lemma weak_hang m m' p q mem : m <> SC -> m' <> SC -> hang m p q mem -> hang m' p q mem.
Proof. intros Hm Hm'. apply hang_by_strides; now apply weak_strides. Qed.

(** * A hang looks at memory only through its values *)

Lemma after_ext mem mem' l : (forall x, mem x = mem' x) -> forall x, after mem l x = after mem' l x.
Proof. intros Hsame x. destruct l as [[]|]; cbn; now rewrite Hsame. Qed.

Lemma strides_ext p m mem other : (forall x, mem x = other x) -> strides_within p m mem m other.
Proof.
  assert (Hsame_enabled : forall a b l, (forall x, a x = b x) -> enabled a l -> enabled b l).
  { intros a b [[]|] Hsame; cbn; congruence. }
  intros Hsame t s ls s' later Hstride. revert other Hsame.
  induction Hstride as [|s mem l s' ls s'' mem'' Hstep Henabled Hinside _ IH]; intros other Hsame.
  - eauto using stride_last.
  - destruct (IH _ (after_ext _ _ l Hsame)). eauto using stride_more.
Qed.

Lemma hang_ext m p q mem other : (forall x, other x = mem x) -> hang m p q mem -> hang m p q other.
Proof. intros Hsame. apply hang_by_strides; now apply strides_ext. Qed.
