(** What becomes of the values of a location that is erased or capped, and which
    expressions cannot tell. Two values are _close_ if they collapse to the same. *)

From Coq Require Import BinInt.
From Sracert.Spec Require Import Program.
Local Open Scope Z_scope.

Inductive collapse := ToZero | Floor (bound : Z) | Ceiling (bound : Z).

(** How the values of an expression compare, with and without the collapse. Of [Apart] nothing is known. *)
Inductive likeness := Same | Close | Apart.

Definition is_same (l : likeness) : bool := match l with Same => true | _ => false end.

Definition weaker (a b : likeness) : likeness :=
  match a, b with Same, l | l, Same => l | Close, Close => Close | _, _ => Apart end.

Section Collapse.
  Variable how : collapse.

  Definition collapsed (v : Z) : Z :=
    match how with ToZero => 0 | Floor bound => Z.max v bound | Ceiling bound => Z.min v bound end.

  Definition collapsing (e : expr reg) : expr reg :=
    match how with
    | ToZero => Const 0
    | Floor bound => If (Apply Less e (Const bound)) (Const bound) e
    | Ceiling bound => If (Apply Less (Const bound) e) (Const bound) e
    end.

  (** Close values lie on the same side of [c], or both on it. *)
  Definition is_short_of_bound (c : Z) : bool :=
    match how with ToZero => false | Floor bound => bound <? c | Ceiling bound => c <? bound end.

  (** Adding [d] brings no value back from past the bound. *)
  Definition is_outward (d : Z) : bool := match how with ToZero => true | Floor _ => d <=? 0 | Ceiling _ => 0 <=? d end.

  Definition is_close (l : likeness) : bool := match how, l with ToZero, _ => true | _, Apart => false | _, _ => true end.

  (** Both values are true, or both are false. *)
  Definition is_decided (l : likeness) : bool :=
    match l with Same => true | Close => is_short_of_bound 0 | Apart => false end.

  (** For [op] on a close value and the constant [c]. *)
  Definition with_constant (op : operator) (c : Z) : likeness :=
    match op with
    | Equal | Unequal | Less | AtMost => if is_short_of_bound c then Same else Apart
    | Add => if is_outward c then Close else Apart
    | Sub => if is_outward (- c) then Close else Apart
    | _ => Apart
    end.

  (** A variable that is not [intact] is close. *)
  Definition likeness_of {V} (intact : V -> bool) : expr V -> likeness :=
    fix go e :=
      match e with
      | Const _ => Same
      | Var v => if intact v then Same else Close
      | Apply op a b =>
          match go a, go b with
          | Same, Same => Same
          | Close, Same => match b with Const c => with_constant op c | _ => Apart end
          | Same, Close => match op, a with Sub, _ => Apart | _, Const c => with_constant op c | _, _ => Apart end
          | _, _ => Apart
          end
      | If test yes no => if is_decided (go test) then weaker (go yes) (go no) else Apart
      | Lookup _ a => if is_same (go a) then Same else Apart
      end.
End Collapse.
