(** What is known on a piece is true of each state in it. So a checked clause never holds, and boxes miss no state. *)

From Coq Require Import List NArith ZArith Bool Lia.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Theory.Views Require Import Views.
From Sracert.Check.Data Require Import Prelude PreludeFacts Maps Sets SetsFacts.
From Sracert.Check.Cubes Require Import Syntax Semantics.
From Sracert.Check.Threads Require Import Eval EvalFacts Live Atoms AtomsFacts SettleFacts.
From Sracert.Check.Tables Require Import Edges Simulation Trees TreesFacts Residues.
Import ListNotations.

Lemma item_chart_of {A} (f : A -> option Z) table : forall i, item (chart_of f table) i = f (item table i).
Proof.
  induction table as [a|even IH0 odd IH1]; intros i; [reflexivity|].
  transitivity (item (Halves (chart_of f even) (chart_of f odd)) i); [|rewrite !item_Halves; now destruct (N.odd i)].
  cbn [chart_of]. fold (chart_of f). destruct (chart_of f even) as [y|], (chart_of f odd) as [z|]; try reflexivity.
  destruct (option_eqb _ y z) eqn:Hsame; [|reflexivity].
  apply (option_decides _ Z_decides) in Hsame as ->. rewrite item_Halves. now destruct (N.odd i).
Qed.

Lemma survey_sound values : forall s i, has s i = true ->
  match survey values s with NoEntry => False | Always z => item values i = Some z | Varies => True end.
Proof.
  induction values as [[z|]|even IH0 odd IH1]; intros [| |s0 s1] i; try easy.
  rewrite has_Fork, item_Halves. cbn [survey]. destruct (N.odd i); [intros Hs%IH1|intros Hs%IH0];
    destruct (survey even s0) as [|y|], (survey odd s1) as [|z|]; try easy;
    destruct (Z.eqb_spec y z); congruence || easy.
Qed.

Section Worth.
  Variables (at_state : tid -> N) (at_value : loc -> N) (tables : list (trie Z)).
  Notation entry_of := (entry_of at_state at_value).
  Notation in_piece := (in_piece at_state at_value).

  Fixpoint worth (r : residue) (z : Z) : Prop :=
    match r with
    | Known y => y = z
    | Unknowable => True
    | Open c values => forall y, item values (entry_of c) = Some y -> y = z
    | Applying op a b => exists x y, worth a x /\ worth b y /\ operate op x y = z
    | Choosing test yes no =>
        exists x y n, worth test x /\ worth yes y /\ worth no n /\ (if Z.eqb x 0 then n else y) = z
    | LookingUp table i => exists x, worth i x /\ look_up tables table x = z
    end.

  Lemma open_atom_worth c values s z :
    has s (entry_of c) = true -> worth (Open c values) z -> worth (open_atom c values s) z.
  Proof. intros Hs%(survey_sound values) Hz. unfold open_atom. destruct (survey values s); auto. now apply Hz. Qed.

  Lemma applying_worth op a b x y : worth a x -> worth b y -> worth (applying op a b) (operate op x y).
  Proof.
    intros Ha Hb. assert (Hplain : worth (Applying op a b) (operate op x y)) by now exists x, y.
    destruct a; try exact Hplain. destruct b; try exact Hplain. cbn in Ha, Hb. subst. unfold applying.
    destruct (operate64 op x y) eqn:Hv; [symmetry; now apply operate64_sound|easy].
  Qed.

  Lemma choosing_worth test yes no x y n :
    worth test x -> worth (yes tt) y -> worth (no tt) n -> worth (choosing test yes no) (if Z.eqb x 0 then n else y).
  Proof.
    intros Htest Hyes Hno.
    assert (Hplain : worth (Choosing test (yes tt) (no tt)) (if Z.eqb x 0 then n else y)) by now exists x, y, n.
    unfold choosing. destruct test as [z| | | | |]; [cbn in Htest; subst z; now destruct (Z.eqb x 0)|..];
      (destruct (yes tt) as [y'| | | | |]; try exact Hplain); (destruct (no tt) as [n'| | | | |]; try exact Hplain);
      (destruct (Z.eqb_spec y' n'); [|exact Hplain]); cbn in Hyes, Hno |- *; destruct (Z.eqb x 0); congruence.
  Qed.

  Lemma looking_up_worth table i x : worth i x -> worth (looking_up tables table i) (look_up tables table x).
  Proof. intros Hi. destruct i; try now exists x. cbn in Hi. now subst. Qed.

  Lemma simplify_worth c d r : in_piece d -> forall z, worth r z -> worth (simplify tables c d r) z.
  Proof.
    intros Hd. induction r as [y| |c' values|op a IHa b IHb|a IHa b IHb e IHe|table i IH]; intros z Hz; try exact Hz.
    - cbn [simplify]. destruct (component_eqb c c') eqn:Hc; [|exact Hz].
      apply component_eqb_eq in Hc as <-. auto using open_atom_worth, has_set_in.
    - destruct Hz as (x & y & Hx & Hy & <-). apply applying_worth; auto.
    - destruct Hz as (x & y & n & Hx & Hy & Hn & <-). apply (choosing_worth (simplify tables c d a)); auto.
    - destruct Hz as (x & Hx & <-). apply looking_up_worth; auto.
  Qed.

  Lemma known_zero_worth r z : known_zero r = true -> worth r z -> z = 0%Z.
  Proof. now destruct r as [[]| | | | |]. Qed.
End Worth.

Section Matched.
  Variables (m : model) (p : program) (bad : property) (L : listing).
  Variables (q : tid -> state) (mem : values) (at_state : tid -> N) (at_value : loc -> N).
  Hypothesis Hmatches : matches m p bad L q mem at_state at_value.
  Notation tables := (map index (lookups p)).
  Notation worth := (worth at_state at_value tables).
  Let Hlisted := entries_listed _ _ _ _ _ _ _ _ Hmatches.
  Notation value_of := (eval (lookups p) (observe q mem)).

  Lemma constant_worth e : worth (constant_residue tables e) (value_of e).
  Proof.
    induction e as [z|v|op a IHa b IHb|a IHa b IHb c IHc|table i IH]; try easy.
    - now apply applying_worth.
    - now apply (choosing_worth _ _ _ (constant_residue tables a)).
    - cbn [eval]. rewrite <- look_up_spec. now apply looking_up_worth.
  Qed.

  Lemma atom_worth owner a : owned owner a ->
    (forall t, owner = Some (OfThread t) -> In a (thread_atoms t (watched m p bad))) ->
    worth (residue_of tables L (Atom owner a)) (value_of a).
  Proof.
    intros Howned Hatom. destruct Hmatches as [Hstates Hvalues]. destruct owner as [c|]; cbn [residue_of].
    - apply open_atom_worth; [reflexivity|]. intros y. rewrite item_chart_of.
      destruct c as [t|x]; rewrite memo_same; cbn [entry_of].
      + destruct (Hstates t) as (k & Hk & Htracks).
        rewrite (item_array_of _ _ _ _ (map_nth_error see_snapshot _ _ Hk)). intros <-%eval64_eval.
        etransitivity; [symmetry; exact (tracks_atom _ _ _ _ _ _ _ (Hatom _ eq_refl) Htracks)|].
        apply eval_agree. intros [u|u r|x|x] Ho%Howned; try discriminate; now injection Ho as <-.
      + rewrite (item_array_of _ _ _ _ (map_nth_error see_value _ _ (Hvalues x))). intros <-%eval64_eval.
        apply eval_agree. intros [u|u r|z|z] Ho%Howned; try discriminate; now injection Ho as <-.
    - apply constant_worth.
  Qed.

  Lemma residue_worth e : In e (watched m p bad) -> worth (residue_of tables L (outline_of e)) (value_of e).
  Proof.
    intros He.
    assert (Hatoms : forall t a,
      In (Some (OfThread t), a) (atoms (outline_of e)) -> In a (thread_atoms t (watched m p bad)))
      by (intros t a Ha; apply in_thread_atoms; eauto).
    clear He. induction (outline_of_outlines e); cbn [atoms] in Hatoms.
    - apply atom_worth; [assumption|]. intros t ->. apply Hatoms. now left.
    - apply applying_worth; auto 6 using in_or_app.
    - apply (choosing_worth _ _ _ (residue_of tables L a)); auto 7 using in_or_app.
    - cbn [eval]. rewrite <- look_up_spec. apply looking_up_worth; auto.
  Qed.

  Theorem check_clauses_sound covered trees e :
    never_covered at_state at_value covered -> check_clauses tables L covered (clauses bad) trees = true ->
    In e (clauses bad) -> ~ holds p q mem e.
  Proof.
    intros Hnever [Hlength%Nat.eqb_eq Hall]%both He.
    assert (exists tr, In (e, tr) (combine (clauses bad) trees)) as [tr Htree%(proj1 (all_spec _ _) Hall)].
    { destruct (In_nth _ _ e He) as (i & Hi & Hnth). exists (nth i trees Clear).
      rewrite <- Hnth at 1. rewrite <- combine_nth by assumption. apply nth_In. rewrite combine_length. lia. }
    apply (check_tree_clear L _ _ Hlisted _ _ _ (fun r => worth r (value_of e))) in Htree
      as (d & r & _ & Hr & Hzero).
    - intros Hholds. eapply Hholds, known_zero_worth; eassumption.
    - assumption.
    - intros c d r Hd. now apply simplify_worth.
    - apply residue_worth. destruct m; cbn; auto.
  Qed.

  Theorem boxes_complete tr : m = SC -> holds p q mem (constraint p) ->
    exists box, In box (boxes_of tables L (constraint p) tr) /\ in_cube box at_state (fresh at_value).
  Proof.
    intros Hm Hholds. unfold boxes_of. set (leaf := fun (_ : option (list need)) d r => _).
    destruct (walk_reaches L _ _ Hlisted (simplify tables) leaf [] (@app cube)
                (fun r => worth r (value_of (constraint p))) (@incl cube))
      with (tr := tr) (d := @nil (component * range)) (known := residue_of tables L (outline_of (constraint p)))
      as (needs & d & r & Hd & Hr & Hleaf); auto using incl_refl, incl_appl, incl_appr, simplify_worth; try easy.
    - apply residue_worth. rewrite Hm. now left.
    - exists (cube_of d). split; [|now apply (piece_in_cube _ at_value)]. apply Hleaf. unfold leaf.
      destruct (known_zero r) eqn:Hzero; [|now left]. eapply Hholds, known_zero_worth; eassumption.
  Qed.
End Matched.
