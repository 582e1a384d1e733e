(** What a view can read, any smaller view can; and other facts about lists that no step enters into. *)

From Coq Require Import List NArith Arith Bool Lia.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import PreludeFacts Sets Handles HandlesFacts.
From Sracert.Check.Cubes Require Import Cover Regions.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Semantics Patterns Cover Invariants.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.

(** * Equality tests *)

Lemma holder_eqb_spec a b : reflect (a = b) (holder_eqb a b).
Proof. apply iff_reflect. destruct a, b; cbn; rewrite ?Nat.eqb_eq; split; congruence. Qed.

Lemma shadow_eqb_spec a b : reflect (a = b) (shadow_eqb a b).
Proof.
  apply iff_reflect. unfold shadow_eqb. rewrite both.
  destruct a as [x []], b as [y []]; cbn; rewrite ?Nat.eqb_eq; intuition congruence.
Qed.

Lemma is_port_spec port h : is_port port h = true <-> port = Some h.
Proof. destruct port as [p|]; cbn; [destruct (holder_eqb_spec h p)|]; split; congruence. Qed.

Lemma any_location x xs : Prelude.any (same x) xs = true <-> In (unary x) (map unary xs).
Proof.
  rewrite any_spec, in_map_iff. setoid_rewrite same_eqb. setoid_rewrite Nat.eqb_eq.
  split; intros (y & H1 & H2); eauto.
Qed.

Lemma latest_entry q m x : entry q (snapshot m) (latest_key x) = last_value m (unary x).
Proof. cbn. now rewrite binary_right, decode_code. Qed.

Lemma latest_in_set q m s x : sets_hold q (snapshot m) s ->
  has (set_at s (latest_key x)) (last_value m (unary x)) = true.
Proof. intros Hs. rewrite <- (latest_entry q). apply Hs. Qed.

Lemma last_value_at m x msg : message_at m x (newest m x) = Some msg -> last_value m x = content msg.
Proof. unfold last_value. now intros ->. Qed.

(** * Options *)

Definition stamp_after {S} (o : view_option S) (i : nat) : nat := if past o then 1 + i else i.

Lemma after_option_entry {S} (o : view_option S) i msg v k :
  after_option o i msg v k =
  Nat.max (Nat.max (v k) (if acquiring o then carried msg k else 0)) (stamped (spot o) (stamp_after o i) k).
Proof. unfold after_option. now destruct (acquiring o). Qed.

Lemma after_option_raises {S} (o : view_option S) i msg v : at_most v (after_option o i msg v).
Proof. unfold after_option. auto with views. Qed.

Lemma after_option_own {S} (o : view_option S) i msg v : stamp_after o i <= after_option o i msg v (At (spot o)).
Proof. rewrite after_option_entry, stamped_here. lia. Qed.

Lemma stamp_after_least {S} (o : view_option S) i : i <= stamp_after o i.
Proof. unfold stamp_after. destruct (past o); lia. Qed.

Lemma after_option_at_most {S} (o o' : view_option S) i i' msg msg' v v' :
  spot o = spot o' -> (acquiring o = true -> acquiring o' = true /\ at_most (carried msg) (carried msg')) ->
  stamp_after o i <= stamp_after o' i' -> at_most v v' -> at_most (after_option o i msg v) (after_option o' i' msg' v').
Proof.
  intros Hspot Hacquiring Hstamp Hv. unfold after_option. fold (stamp_after o i) (stamp_after o' i'). rewrite Hspot.
  destruct (acquiring o); [destruct Hacquiring as [-> Hcarried]; trivial|]; cbn [when]; auto 6 with views.
Qed.

(** * Lists *)

Lemma reads_at_most m l : forall v w, at_most w v -> reads has m v l -> reads has m w l.
Proof.
  induction l as [|s|o l IH]; intros v w Hw; [trivial|..].
  - intros [Hdue Hlag]. specialize (Hw (On s)). split; [assumption|lia].
  - intros (i & msg & Hi & Ho & Hl). exists i, msg. split; [now rewrite <- Hi|]. split; [assumption|].
    revert Hl. apply IH, after_option_at_most; auto with views.
Qed.

Lemma reads_visited m x l : sound_memory m -> visits x l = true ->
  forall v, reads has m v l -> v (At (unary x)) <= newest m (unary x).
Proof.
  intros Hm. induction l as [| |o l IH]; [easy..|].
  intros [<-%same_true|Hlater]%one_of v (i & msg & Hi & [Hat _] & Hl).
  - apply stamp_up_to_newest in Hat; trivial. lia.
  - apply IH in Hl; trivial. rewrite <- Hl. apply after_option_raises.
Qed.

Lemma ends_behind_lags m shadow l : ends_behind shadow l = true -> forall v, reads has m v l -> lags m v shadow.
Proof.
  induction l as [|s|o l IH]; [easy|..]; cbn [ends_behind].
  - now destruct (shadow_eqb_spec s shadow) as [->|].
  - intros Hends v (i & msg & _ & _ & Hl). apply (IH Hends). revert Hl. apply reads_at_most, after_option_raises.
Qed.

(** Memories that differ only in what their holders hold. *)
Lemma reads_holding m views l : forall v, reads has (holding m views) v l -> reads has m v l.
Proof.
  induction l as [| |o l IH]; intros v; [trivial..|]. intros (i & msg & Hi & Ho & Hl%IH). now exists i, msg.
Qed.

(** * Where a list starts *)

Lemma starting_below h v (l : chain set) : at_most (starting h v l) v.
Proof. unfold starting. destruct (tracks_seq_cst h), l; auto using stamped_at_most with views. Qed.

Lemma starting_at_most h h' v v' l l' : tracks_seq_cst h = tracks_seq_cst h' -> first_spot l = first_spot l' ->
  at_most v v' -> at_most (starting h v l) (starting h' v' l').
Proof.
  unfold starting. intros <- Hfirst Hv. destruct (tracks_seq_cst h); [|assumption].
  destruct l, l'; try easy. injection Hfirst as <-. apply stamped_rises, Hv.
Qed.

Lemma starting_bears h v x l : bears h x l = true -> starting h v l (At (unary x)) = v (At (unary x)).
Proof.
  unfold bears, starting. destruct (tracks_seq_cst h); [|reflexivity].
  destruct l; [easy..|]. intros <-%same_true. apply stamped_here.
Qed.

Lemma starting_points m h u (l : chain set) : sound_memory m -> points_at (message_at m) (starting h (held m u) l).
Proof.
  intros Hm. unfold starting. pose proof (bottom_points m Hm) as Hbottom. pose proof (held_points m Hm u) as Hheld.
  destruct (tracks_seq_cst h), l; auto with views.
Qed.

(** [l] is a list of [h], if the view of [h] is [v]. *)
Definition listed (m : memory N) (h : holder) (v : view) (l : chain set) : Prop := reads has m (starting h v l) l.

Lemma listed_at_most m h h' v v' l :
  tracks_seq_cst h = tracks_seq_cst h' -> at_most v v' -> listed m h' v' l -> listed m h v l.
Proof. intros Htracks Hv. now apply reads_at_most, starting_at_most. Qed.

Lemma has_lists_nil m : has_lists m [].
Proof. now intros h l. Qed.

Lemma has_lists_cons m h l ls : has_list has m h l -> has_lists m ls -> has_lists m ((h, l) :: ls).
Proof. intros Hl Hls u k [[= <- <-]|Hin]; auto. Qed.

Lemma has_lists_uncons m h l ls : has_lists m ((h, l) :: ls) -> has_list has m h l /\ has_lists m ls.
Proof. intros Hall. split; [|intros u k Hin]; apply Hall; cbn; auto. Qed.

Lemma has_lists_app m ls ks : has_lists m ls -> has_lists m ks -> has_lists m (ls ++ ks).
Proof. intros Hls Hks h l [Hin|Hin]%in_app_or; auto. Qed.

#[export] Hint Resolve has_lists_nil has_lists_cons has_lists_app : views.
