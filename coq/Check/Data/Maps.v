(** Finite maps from binary numbers, with lookups in logarithmic time.

    The checkers keep code, lookup tables and states in these, as [nth] on a list
    would be slow and would turn any number in a certificate into a unary one. *)

From Coq Require Import List BinNat BinPos.
Import ListNotations.

(** * Stores, in which a key that was never put has a default *)

Inductive store (A : Type) := Blank | Node (zero : store A) (here : A) (one : store A).
Arguments Blank {A}.
Arguments Node {A}.

Definition get_pos {A} (default : A) : store A -> positive -> A :=
  fix get_pos s k {struct s} :=
    match s with
    | Blank => default
    | Node zero here one => match k with xH => here | xO k => get_pos zero k | xI k => get_pos one k end
    end.

Definition put_pos {A} (default : A) : store A -> positive -> A -> store A :=
  fix put_pos s k a {struct k} :=
    match s, k with
    | Blank, xH => Node Blank a Blank
    | Blank, xO k => Node (put_pos Blank k a) default Blank
    | Blank, xI k => Node Blank default (put_pos Blank k a)
    | Node zero _ one, xH => Node zero a one
    | Node zero here one, xO k => Node (put_pos zero k a) here one
    | Node zero here one, xI k => Node zero here (put_pos one k a)
    end.

(** A hash table. *)
Definition buckets {A} (hash : A -> positive) (l : list A) : store (list A) :=
  fold_left (fun s a => let k := hash a in put_pos [] s k (a :: get_pos [] s k)) l Blank.

(** * Partial maps *)

Definition trie (A : Type) := store (option A).

Definition get {A} (m : trie A) (k : N) : option A := get_pos None m (N.succ_pos k).
Definition put {A} (m : trie A) (k : N) (a : A) : trie A := put_pos None m (N.succ_pos k) (Some a).

Arguments get : simpl never.
Arguments put : simpl never.

Definition get_or {A} (default : A) (m : trie A) (k : N) : A :=
  match get m k with Some a => a | None => default end.

Fixpoint put_all {A} (m : trie A) (k : N) (l : list A) : trie A :=
  match l with nil => m | a :: l => put_all (put m k a) (N.succ k) l end.

(** Maps each position of [l] to its entry. *)
Definition index {A} (l : list A) : trie A := put_all Blank 0%N l.
