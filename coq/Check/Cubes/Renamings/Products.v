(** Products of renamings.

    A product is worked out for one thread or location at a time, when a cube first
    names it, and never twice. So what it costs does not depend on how many listed
    renamings it is made of. *)

From Coq Require Import List NArith Bool.
From Sracert.Check.Data Require Import Prelude Maps Memo Sets.
From Sracert.Check.Cubes Require Import Syntax Cover.
From Sracert.Check.Cubes.Renamings Require Import Renamings.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** [a], and then [b]. *)
Definition followed_by (a b : shuffle) : shuffle :=
  Shuffle (by_code (fun i => forth b (forth a i))) (by_code (fun i => back a (back b i)))
          (by_code (fun i => map_array (item (entry_map b (forth a i))) (entry_map a i))).

Definition product (a b : symmetry) : symmetry :=
  Symmetry (followed_by (on_threads a) (on_threads b)) (followed_by (on_locations a) (on_locations b)).

(** The products from number [next] on, as far as their factors are [known]. *)
Fixpoint multiply (known : trie symmetry) (next : N) (factors : list (N * N)) : list symmetry :=
  match factors with
  | [] => []
  | (first, second) :: factors =>
      match get known first, get known second with
      | Some a, Some b => let y := product a b in y :: multiply (put known next y) (N.succ next) factors
      | _, _ => []
      end
  end.

(** In the order of their numbers. *)
Definition symmetries (rs : renamings) : list symmetry :=
  let ys := map symmetry_of (listed rs) in ys ++ multiply (index ys) (N.of_nat (length ys)) (products rs).

Definition products_in_order (rs : renamings) : bool :=
  all (fun '(n, (first, second)) => N.ltb first n &&& N.ltb second n)
      (number (N.of_nat (length (listed rs))) (products rs)).

(** What each function of [fs] makes of [g], worked out when it is first needed. Apply it to [g] once. *)
Definition each_of {Pattern} (fs : trie (Pattern -> Pattern)) (g : Pattern) : N -> Pattern :=
  let known := cached (fun k => match get fs (Pos.pred_N k) with Some f => f g | None => g end) in
  fun r => known (N.succ_pos r).
