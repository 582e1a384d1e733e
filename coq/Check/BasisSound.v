(** A basis that passes its checks proves that no bad state is reachable.

    The tables simulate the program, and no state that they reach lies in a covered
    cube. The trees and the race cubes leave a bad state nowhere else to be. *)

From Coq Require Import List NArith ZArith Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Theory Require Import Programs.
From Sracert.Theory.Views Require Import Views ViewsComplete.
From Sracert.Theory.Graphs Require Import Transfer.
From Sracert.Check.Data Require Import Prelude PreludeFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics Checker Sound.
From Sracert.Check.Threads Require Import Step StepFacts LiveFacts SettleFacts.
From Sracert.Check.Tables Require Import Edges EdgesFacts Simulation WeakSimulation.
From Sracert.Check.Tables Require Import TreesFacts Residues ResiduesFacts Hangs HangsFacts.
From Sracert.Check Require Import Basis.
Import ListNotations.

Lemma bad_states_covered m p bad b ctx q mem at_state at_value :
  let L := listing_of b in let w := workings_of m p bad L in
  length (basis_states b) = length (threads p) -> check_bad_states bad b w (nodes_of m w L) ctx = true ->
  matches m p bad L q mem at_state at_value -> never_covered at_state at_value (covered ctx) ->
  ~ violates m p bad q mem.
Proof.
  intros L w Hthreads [[_ Hclauses]%both Hhangs]%both Hmatches Hnever [(e & He & Hholds)|[Hflag Hhang]].
  - exact (check_clauses_sound _ _ _ _ _ _ _ _ Hmatches _ _ _ Hnever Hclauses He Hholds).
  - rewrite Hflag in Hhangs. exact (check_hangs_sound _ _ _ _ _ _ _ _ Hmatches _ _ Hthreads Hnever Hhangs Hhang).
Qed.

Section Claim.
  Variables (m : model) (p : program) (bad : property) (b : basis).
  Notation L := (listing_of b).
  Notation w := (workings_of m p bad L).
  Notation nodes := (nodes_of m w L).
  Notation T := (tables_of m p b w nodes).
  Notation ctx := (prepare T (basis_renamings b) (basis_cubes b)).
  Context {rest : context -> bool}.
  Hypothesis Hclosed : closed_below ctx (N.of_nat (length (basis_cubes b))).
  Hypothesis Hcheck : check_tables m p bad b w nodes rest = true.

  Lemma listing_checked : length (basis_states b) = length (threads p) /\ lists_starts m p bad L (table_starts T).
  Proof. apply both in Hcheck as [[Hthreads Hstarts]%check_listing_sound _]. exact (conj Hthreads (Hstarts _)). Qed.

  Lemma cover_checked :
    check_global T (basis_renamings b) (basis_cubes b) = true /\
    all (check_escapes_and_races m bad b w nodes T ctx) (all_threads p) = true /\ rest ctx = true.
  Proof. now apply both in Hcheck as [_ [Hglobal [[_ Hthreads]%both Hrest]%both]%both]. Qed.

  Lemma covered_safe needs d q mem : covered ctx needs d = true -> table_reachable T q mem -> ~ in_cube d q mem.
  Proof. apply covered_unreachable; [apply cover_checked|assumption]. Qed.

  Lemma thread_checked t : t < length (threads p) -> check_escapes_and_races m bad b w nodes T ctx t = true.
  Proof.
    intros Ht. destruct cover_checked as (_ & Hthreads & _).
    now apply (proj1 (all_spec _ _) Hthreads), in_all_threads.
  Qed.

  Lemma tables_faithful : faithful m p bad L T.
  Proof.
    split.
    - reflexivity.
    - apply listing_checked.
    - intros t. apply (nth_all_threads (fun t => automaton (nodes t))).
    - intros t d box q mem [Hescapes _]%thread_checked%both Hd Hbox.
      exact (covered_safe _ _ _ _ (proj1 (all_spec _ _) (proj1 (all_spec _ _) Hescapes _ Hd) _ Hbox)).
  Qed.

  Hypothesis Hbad : rest ctx = true -> check_bad_states bad b w nodes ctx = true.

  Lemma no_violation q mem at_state table_mem :
    table_reachable T at_state table_mem -> matches m p bad L q mem at_state (latest_of table_mem) ->
    ~ violates m p bad q mem.
  Proof.
    intros Hreached Hmatches.
    assert (Hnever : never_covered at_state (latest_of table_mem) (covered ctx)).
    { intros needs d Hd Hcovered. apply (covered_safe _ _ _ _ Hcovered Hreached). now eapply piece_in_cube, Hd. }
    destruct listing_checked as [Hthreads _], cover_checked as (_ & _ & Hcovered%Hbad).
    exact (bad_states_covered _ _ _ _ _ _ _ _ _ Hthreads Hcovered Hmatches Hnever).
  Qed.
End Claim.

Section Models.
  Variables (p : program) (bad : property) (b : basis).
  Notation L := (listing_of b).
  Notation w m := (workings_of m p bad L).
  Notation T m := (tables_of m p b (w m) (nodes_of m (w m) L)).
  Notation closed m :=
    (closed_below (prepare (T m) (basis_renamings b) (basis_cubes b)) (N.of_nat (length (basis_cubes b)))).
  Notation checked m := (check_claim m p bad b (w m) (nodes_of m (w m) L) = true).

  Lemma sc_safe : closed SC -> checked SC -> ~ reachable SC p bad.
  Proof.
    intros Hclosed Hcheck (q & mem & Hrun & Hviolates).
    apply (interleaving_simulated SC p bad L (T SC)) in Hrun as (at_state & at_value & Hreached & Hmatches).
    - exact (no_violation _ _ _ _ Hclosed Hcheck id _ _ _ _ Hreached Hmatches Hviolates).
    - reflexivity.
    - exact (tables_faithful _ _ _ _ Hclosed Hcheck).
    - intros q' mem' at_state at_value Hmatches. now apply (boxes_complete _ _ _ _ _ _ _ _ Hmatches).
  Qed.

  Lemma no_race at_state a table_mem t s l s' :
    closed SRA -> checked SRA -> table_reachable (T SRA) at_state table_mem -> mirrors L a table_mem ->
    placed SRA p bad L t (at_state t) s -> step p t s (Some l) s' ->
    (data_races bad = true /\ In (location l) (plain p)) \/ (write_races bad = true /\ exists x v, l = W x v) ->
    ~ view_of a t (location l) < last_index a (location l).
  Proof.
    intros Hclosed Hcheck Hreached Hmirrors (k & Hk & Htracks) Hstep Hcounts.
    rewrite (mirrors_last_index _ _ _ _ Hmirrors), (proj1 Hmirrors). intros Hbehind.
    pose proof (program_threads p _ _ _ _ Hstep) as Ht.
    pose proof (no_fault _ _ _ _ (tables_faithful _ _ _ _ Hclosed Hcheck) eq_refl
                  t k _ a a _ Ht Hreached Hk Hmirrors None eq_refl) as Hno_fault.
    destruct (race_cubes_complete bad (compile p) t (nodes_of SRA (w SRA) L t)
                (Outgoing (at_state t) k (moves_from SRA (w SRA) t k)) (location l) at_state table_mem)
                  as (d & Hd & Hin);
      [apply in_nodes; eauto|eapply racing_site; eassumption|reflexivity|eauto using table_reachable_sound|assumption|].
    apply (thread_checked _ _ _ _ Hcheck), both in Ht as [_ Hraces].
    exact (covered_safe _ _ _ _ Hclosed Hcheck _ _ _ _ (proj1 (all_spec _ _) Hraces _ Hd) Hreached Hin).
  Qed.

  Lemma sra_safe : closed SRA -> checked SRA -> ~ reachable SRA p bad.
  Proof.
    intros Hclosed Hcheck (g & q & mem & Hexecution & Hconsistent & Hlatest & Hbad).
    destruct (views_complete _ _ _ _ (program_threads p) Hexecution Hconsistent)
      as (q' & a & Hrun & Hq & Hmem & Hbehind).
    apply (views_simulated _ _ _ _ (tables_faithful _ _ _ _ Hclosed Hcheck) eq_refl) in Hrun
      as (at_state & table_mem & Hreached & Hmirrors & Hstates').
    assert (Hstates : forall t, placed SRA p bad L t (at_state t) (q t)) by (intros t; rewrite <- Hq; apply Hstates').
    destruct Hbad
      as [Hviolates|[[Hflag (t & l & s' & Hstep & Hplain & Hrace)]|[Hflag (t & x & v & s' & Hstep & Hrace)]]].
    - refine (no_violation _ _ _ _ Hclosed Hcheck id _ _ _ _ Hreached _ Hviolates). split; eauto using mirrors_latest.
    - apply (no_race _ _ _ _ _ _ _ Hclosed Hcheck Hreached Hmirrors (Hstates t) Hstep); auto.
    - apply (no_race _ _ _ _ _ _ _ Hclosed Hcheck Hreached Hmirrors (Hstates t) Hstep); eauto.
  Qed.
End Models.

(** * Putting the parts together *)

(** The predecessors of the first [count] cubes are covered. *)
Definition checked_below (m : model) (p : program) (bad : property) (b : basis) (count : N) : Prop :=
  closed_below (context_of m p bad b) count.

Lemma checked_none m p bad b : checked_below m p bad b 0.
Proof. apply closed_below_0. Qed.

Lemma checked_more m p bad b first next needs :
  checked_below m p bad b first -> check_part m p bad b first next needs = true -> checked_below m p bad b next.
Proof. intros Hbelow [<-%N.eqb_eq Hslice]%both. now apply closed_below_slice. Qed.

Theorem check_basis_sound m p bad b count :
  check_basis m p bad b count = true -> checked_below m p bad b count -> ~ reachable m p bad.
Proof.
  intros [<-%N.eqb_eq Hcheck]%both Hclosed. destruct m.
  - exact (sra_safe _ _ _ Hclosed Hcheck).
  - apply ra_safe. exact (sra_safe _ _ _ Hclosed Hcheck).
  - exact (sc_safe _ _ _ Hclosed Hcheck).
Qed.

Theorem check_whole_sound m p bad b count needs : check_whole m p bad b count needs = true -> ~ reachable m p bad.
Proof.
  intros [Hbasis Hpart]%both.
  exact (check_basis_sound m p bad b count Hbasis (checked_more m p bad b 0 count needs (checked_none _ _ _ _) Hpart)).
Qed.
