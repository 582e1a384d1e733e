(** Finite maps from binary numbers, with lookups in logarithmic time.

    The checkers keep code, lookup tables and states in these, as [nth] on a list
    would be slow and would turn any number in a certificate into a unary one. *)

From Coq Require Import List BinNat BinPos.

Inductive trie (A : Type) := Tip | Fork (even : trie A) (here : option A) (odd : trie A).
Arguments Tip {A}.
Arguments Fork {A}.

Fixpoint get_pos {A} (m : trie A) (k : positive) : option A :=
  match m with
  | Tip => None
  | Fork even here odd =>
      match k with xH => here | xO k => get_pos even k | xI k => get_pos odd k end
  end.

Fixpoint put_pos {A} (m : trie A) (k : positive) (a : A) : trie A :=
  match m, k with
  | Tip, xH => Fork Tip (Some a) Tip
  | Tip, xO k => Fork (put_pos Tip k a) None Tip
  | Tip, xI k => Fork Tip None (put_pos Tip k a)
  | Fork even _ odd, xH => Fork even (Some a) odd
  | Fork even here odd, xO k => Fork (put_pos even k a) here odd
  | Fork even here odd, xI k => Fork even here (put_pos odd k a)
  end.

Definition get {A} (m : trie A) (k : N) : option A := get_pos m (N.succ_pos k).
Definition put {A} (m : trie A) (k : N) (a : A) : trie A := put_pos m (N.succ_pos k) a.
Arguments get : simpl never.
Arguments put : simpl never.

Definition get_or {A} (default : A) (m : trie A) (k : N) : A :=
  match get m k with Some a => a | None => default end.

Fixpoint put_all {A} (m : trie A) (k : N) (l : list A) : trie A :=
  match l with nil => m | a :: l => put_all (put m k a) (N.succ k) l end.

(** Maps each position of [l] to its entry. *)
Definition index {A} (l : list A) : trie A := put_all Tip 0%N l.

(** The entries of [l] with their positions, counted from [k]. *)
Fixpoint number {A} (k : N) (l : list A) : list (N * A) :=
  match l with nil => nil | a :: l => (k, a) :: number (N.succ k) l end.
