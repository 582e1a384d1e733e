(** [likeness_of] tells the truth about the two values of an expression. *)

From Coq Require Import ZArith Lia.
From Sracert.Spec Require Import Program.
From Sracert.Check.Erasure Require Import Values.
Local Open Scope Z_scope.

Section Collapse.
  Variable how : collapse.

  Definition close (a b : Z) : Prop := collapsed how a = collapsed how b.

  Definition like (l : likeness) (a b : Z) : Prop := match l with Same => a = b | Close => close a b | Apart => True end.

  Lemma close_collapsed v : close v (collapsed how v).
  Proof. unfold close, collapsed. destruct how; lia. Qed.

  Lemma collapsing_eval tables env e : eval tables env (collapsing how e) = collapsed how (eval tables env e).
  Proof.
    unfold collapsing, collapsed. destruct how as [|bound|bound]; [easy|..]; cbn [eval operate].
    - destruct (Z.ltb_spec (eval tables env e) bound); cbn; lia.
    - destruct (Z.ltb_spec bound (eval tables env e)); cbn; lia.
  Qed.

  Lemma close_compare a b c : close a b -> is_short_of_bound how c = true -> (a ?= c) = (b ?= c).
  Proof.
    unfold close, collapsed, is_short_of_bound. intros Hclose Hc.
    destruct how; [easy|..]; apply Z.ltb_lt in Hc; destruct (Z.compare_spec a c), (Z.compare_spec b c); easy || lia.
  Qed.

  Lemma close_add a b d : close a b -> is_outward how d = true -> close (a + d) (b + d).
  Proof. unfold close, collapsed, is_outward. intros Hclose Hd. destruct how; [easy|..]; apply Z.leb_le in Hd; lia. Qed.

  Lemma like_same l a b : like l a b -> is_same l = true -> a = b.
  Proof. now destruct l. Qed.

  Lemma like_close l a b : like l a b -> is_close how l = true -> close a b.
  Proof. destruct l; [now intros ->|easy|]. unfold is_close, close. now destruct how. Qed.

  Lemma like_decided l a b : like l a b -> is_decided how l = true -> (a =? 0) = (b =? 0).
  Proof.
    destruct l; [now intros ->| |easy]. intros Hclose Hzero. now rewrite !Z.eqb_compare, (close_compare _ _ _ Hclose Hzero).
  Qed.

  Lemma like_weaker k l a b : like k a b \/ like l a b -> like (weaker k l) a b.
  Proof. destruct k, l; cbn; intros [Hlike|Hlike]; now subst. Qed.

  Lemma constant_right op a b c : close a b -> like (with_constant how op c) (operate op a c) (operate op b c).
  Proof.
    intros Hclose. destruct op; try exact I; cbn [with_constant operate].
    1, 2: destruct (is_outward _ _) eqn:Hc; [now apply close_add|easy].
    all: destruct (is_short_of_bound _ _) eqn:Hc; [|easy]; unfold like, Z.ltb, Z.leb;
      now rewrite ?Z.eqb_compare, (close_compare _ _ _ Hclose Hc).
  Qed.

  Lemma constant_left op a b c : close a b -> op <> Sub -> like (with_constant how op c) (operate op c a) (operate op c b).
  Proof.
    intros Hclose Hop. destruct op; try easy; cbn [with_constant operate].
    1: rewrite !(Z.add_comm c); exact (constant_right Add _ _ _ Hclose).
    all: destruct (is_short_of_bound _ _) eqn:Hc; [|easy]; unfold like, Z.ltb, Z.leb;
      now rewrite ?Z.eqb_compare, (Z.compare_antisym a), (Z.compare_antisym b), (close_compare _ _ _ Hclose Hc).
  Qed.

  Definition agree {V} (intact : V -> bool) (env env' : V -> Z) : Prop :=
    forall v, close (env v) (env' v) /\ (intact v = true -> env v = env' v).

  Lemma likeness_sound {V} (intact : V -> bool) tables env env' e :
    agree intact env env' -> like (likeness_of how intact e) (eval tables env e) (eval tables env' e).
  Proof.
    intros Hagree. induction e as [|v|op a IHa b IHb|test IHtest yes IHyes no IHno|table a IHa]; cbn [likeness_of eval].
    - easy.
    - destruct (Hagree v), (intact v); cbn; auto.
    - destruct (likeness_of how intact a), (likeness_of how intact b); try exact I; cbn [like] in IHa, IHb.
      + now rewrite IHa, IHb.
      + destruct a; [|now destruct op..]. pose proof (constant_left op _ _ z IHb) as Hleft.
        destruct op; exact I || now apply Hleft.
      + destruct b; [now apply constant_right|easy..].
    - destruct (is_decided _ _) eqn:Hdecided; [|easy]. rewrite (like_decided _ _ _ IHtest Hdecided).
      apply like_weaker. destruct (eval tables env' test =? 0); auto.
    - destruct (is_same _) eqn:Hsame; [|easy]. now rewrite (like_same _ _ _ IHa Hsame).
  Qed.
End Collapse.
