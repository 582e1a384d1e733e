(** What the checkers need, and the standard library lacks. *)

From Coq Require Import List BinNat Bool.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Evaluation order

    The virtual machine is strict, so [forallb] and [existsb] never stop early. These do. *)

Definition all {A} (f : A -> bool) : list A -> bool :=
  fix all l := match l with [] => true | a :: l => f a &&& all l end.

Definition any {A} (f : A -> bool) : list A -> bool :=
  fix any l := match l with [] => false | a :: l => f a ||| any l end.

(** It runs a cofixpoint on first use, and remembers the result. *)
CoInductive delayed (A : Type) := Ready (a : A).
Arguments Ready {A}.

Definition delay {A} (f : unit -> A) : delayed A := cofix result := Ready (f tt).
Definition force {A} (d : delayed A) : A := match d with Ready a => a end.

(** [f], with its values below [n] remembered. *)
Definition memo {A} (n : nat) (f : nat -> A) : nat -> A :=
  let known := map (fun i => delay (fun _ => f i)) (seq 0 n) in
  fun i => match nth_error known i with Some a => force a | None => f i end.

(** * Lists *)

Definition numbered {A} (l : list A) : list (nat * A) := combine (seq 0 (length l)) l.

(** The entries of [l] with their positions, counted from [k]. *)
Fixpoint number {A} (k : N) (l : list A) : list (N * A) :=
  match l with nil => nil | a :: l => (k, a) :: number (N.succ k) l end.

Fixpoint all_some {A B} (f : A -> option B) (l : list A) : option (list B) :=
  match l with
  | [] => Some []
  | a :: l =>
      match f a with
      | Some b => match all_some f l with Some bs => Some (b :: bs) | None => None end
      | None => None
      end
  end.

(** * Equality tests *)

Definition option_eqb {A} (eqb : A -> A -> bool) (a b : option A) : bool :=
  match a, b with Some a, Some b => eqb a b | None, None => true | _, _ => false end.

Definition list_eqb {A} (eqb : A -> A -> bool) : list A -> list A -> bool :=
  fix go a b :=
    match a, b with
    | [], [] => true
    | x :: a, y :: b => if eqb x y then go a b else false
    | _, _ => false
    end.
