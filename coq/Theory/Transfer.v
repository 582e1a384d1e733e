(** Carrying a verdict on a program from SRA to RA. *)

From Coq Require Import List Relations.
From Sracert.Spec Require Import Graph System Program Reachable.
From Sracert.Theory Require Import Graphs Encoding ViewsComplete Races.

Definition with_write_races (bad : property) : property :=
  {| clauses := clauses bad; data_races := data_races bad; write_races := true; hangs := hangs bad |}.

(** * Hangs mean the same under SRA and RA *)

Lemma weak_stride m m' p t s mem ls s' mem' :
  m <> SC -> m' <> SC -> stride m p t s mem ls s' mem' -> stride m' p t s mem ls s' mem'.
Proof.
  intros Hm Hm' Hstride. destruct Hstride as [| ? ? ? ? ? ? ? _ _ [Hsc _]]; [|easy].
  apply stride_last; try assumption. now intros [Hsc _].
Qed.

Lemma weak_spins m m' p t mem s s' : m <> SC -> m' <> SC -> spins m p t mem s s' -> spins m' p t mem s s'.
Proof.
  intros Hm Hm'. induction 1 as [s s' (ls & mem' & Hstride & Hquiet) | |].
  - apply rt_step. exists ls, mem'. split; [now apply weak_stride with m | assumption].
  - apply rt_refl.
  - eapply rt_trans; eassumption.
Qed.

Lemma weak_stuck m m' p t mem s : m <> SC -> m' <> SC -> stuck m p t mem s -> stuck m' p t mem s.
Proof.
  intros Hm Hm' Hstuck s' [Hgoing Hquiet]%(weak_spins m' m)%Hstuck; [|assumption..].
  split; [assumption|]. intros ls s'' mem' Hstride%(weak_stride m' m); eauto.
Qed.

Lemma weak_violates m m' p bad q mem :
  m <> SC -> m' <> SC -> violates m p bad q mem -> violates m' p bad q mem.
Proof.
  intros Hm Hm' [Hclause | (Hflag & Hall & t & Ht & Hstuck & Hbusy)]; [now left|right].
  split; [assumption|]. split.
  - intros u [Hended | Hu]%Hall; [now left | right; now apply weak_stuck with m].
  - exists t. split; [assumption|]. split; [now apply weak_stuck with m|].
    intros (s' & Hspins & Hidle). apply Hbusy. exists s'. split; [now apply weak_spins with m' | assumption].
Qed.

(** * Verdicts *)

Theorem sra_reachable_ra p bad : reachable SRA p bad -> reachable RA p bad.
Proof.
  intros (g & q & mem & Hexec & Hg%sra_ra_consistent & Hmem & Hbad). exists g, q, mem.
  repeat (split; [assumption|]).
  destruct Hbad; [left; now apply weak_violates with SRA | now right].
Qed.

Lemma unreachable_race_free p bad :
  write_races bad = true -> ~ reachable SRA p bad -> race_free (system_of p).
Proof.
  intros Hflag Hsafe g q Hexec Hg Hrace. apply Hsafe.
  destruct (execution_represented _ _ _ Hexec Hg) as (m & pos & Henc).
  destruct (latest_exists (proj1 Hg) Henc) as [mem Hmem].
  exists g, q, mem. repeat (split; [assumption|]). now right; right.
Qed.

Theorem ra_safe p bad : ~ reachable SRA p (with_write_races bad) -> ~ reachable RA p bad.
Proof.
  intros Hsafe (g & q & mem & Hexec & Hg & Hmem & Hbad).
  pose proof (unreachable_race_free p (with_write_races bad) eq_refl Hsafe) as Hfree.
  apply (race_free_ra_sra _ _ _ Hfree Hexec) in Hg.
  apply Hsafe. exists g, q, mem. repeat (split; [assumption|]).
  destruct Hbad as [Hviolates | [Hdata | [_ Hwrite]]].
  - left. now apply (weak_violates RA SRA) in Hviolates.
  - now right; left.
  - now right; right.
Qed.
