(** Hash tables: finding an entry's position, and grouping by key.

    A hash is the bits of its key, strung together. Nothing is proved of it, as
    keys that collide are told apart by their equality test. *)

From Coq Require Import List BinInt BinNat.
From Sracert.Check.Data Require Import Prelude Maps Unary.
Import ListNotations.

Fixpoint mix_pos (p h : positive) : positive :=
  match p with xH => xI h | xO p => xO (mix_pos p h) | xI p => xI (mix_pos p h) end.
Definition mix_N (n : N) (h : positive) : positive := match n with N0 => xO h | Npos p => mix_pos p h end.
Definition mix_Z (z : Z) (h : positive) : positive := mix_N (Z.abs_N z) h.
Definition mix_nat (n : nat) : positive -> positive := mix_pos (to_binary n).
Definition mix_option {A} (mix : A -> positive -> positive) (o : option A) (h : positive) : positive :=
  match o with Some a => xI (mix a h) | None => xO h end.

Fixpoint contents {A} (m : store (list A)) (rest : list A) : list A :=
  match m with Blank => rest | Node zero here one => contents zero (here ++ contents one rest) end.

Section Keyed.
  Context {K : Type} (hash : K -> positive) (eqb : K -> K -> bool).

  (** The position of an entry of [l]. Apply it to [l] once. *)
  Definition position (l : list K) : K -> option N :=
    let table := buckets (fun entry => hash (snd entry)) (number 0 l) in
    fun k => option_map fst (find (fun entry => eqb k (snd entry)) (get_pos [] table (hash k))).

  Fixpoint enlist {V} (k : K) (v : V) (groups : list (K * list V)) : list (K * list V) :=
    match groups with
    | [] => [(k, [v])]
    | (j, vs) as group :: groups => if eqb k j then (j, v :: vs) :: groups else group :: enlist k v groups
    end.

  Definition file {V} (m : store (list (K * list V))) (entry : K * V) : store (list (K * list V)) :=
    let h := hash (fst entry) in put_pos [] m h (enlist (fst entry) (snd entry) (get_pos [] m h)).

  (** Each key of [l], once, with all its values. *)
  Definition gather {V} (l : list (K * V)) : list (K * list V) := contents (fold_left file l Blank) [].
End Keyed.

(** [l] is not empty, and [where_is] finds each entry at its own position, so none is repeated. *)
Definition proper_table {K} (where_is : K -> option N) (l : list K) : bool :=
  match l with [] => false | _ => all (fun '(i, k) => option_eqb N.eqb (where_is k) (Some i)) (number 0 l) end.
