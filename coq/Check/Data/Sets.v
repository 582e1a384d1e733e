(** Arrays, and sets of their indices, chosen for speed under [vm_compute].

    An operation on a bit mask costs a step for each bit. So sets of table
    entries are tries instead, which branch on the lowest bit of an index until
    one entry is left. The whole table and the empty set are then constants, and
    testing a small set against any other takes a few steps and allocates nothing.
    The exporter sorts each table along the leaves, which makes ranges small too. *)

From Coq Require Import List NArith Bool.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Arrays *)

(** Even indices go left and odd ones right. Every leaf stands for exactly one index in range. *)
Inductive array (A : Type) := Cell (a : A) | Halves (even odd : array A).
Arguments Cell {A}.
Arguments Halves {A}.

Fixpoint first_item {A} (t : array A) : A := match t with Cell a => a | Halves even _ => first_item even end.

Fixpoint later_item {A} (t : array A) (p : positive) : A :=
  match t with
  | Cell a => a
  | Halves even odd => match p with xO p => later_item even p | xI p => later_item odd p | xH => first_item odd end
  end.

Definition item {A} (t : array A) (i : N) : A :=
  match t with Cell a => a | Halves even _ => match i with N0 => first_item even | Npos p => later_item t p end end.

Fixpoint deal {A} (l : list A) : list A * list A :=
  match l with
  | a :: b :: l => let (even, odd) := deal l in (a :: even, b :: odd)
  | _ => (l, [])
  end.

Fixpoint build {A} (depth : nat) (default : A) (l : list A) : array A :=
  match depth, l with
  | S depth, _ :: _ :: _ =>
      let (even, odd) := deal l in Halves (build depth default even) (build depth default odd)
  | _, _ => Cell (hd default l)
  end.

Definition array_of {A} (default : A) (l : list A) : array A := build (length l) default l.

Definition map_array {A B} (f : A -> B) : array A -> array B :=
  fix go t := match t with Cell a => Cell (f a) | Halves even odd => Halves (go even) (go odd) end.

(** The layouts of tables with [size] entries, and with one more. They share their halves. *)
Fixpoint layouts (size : positive) : array unit * array unit :=
  match size with
  | xH => (Cell tt, Halves (Cell tt) (Cell tt))
  | xO half => let (small, large) := layouts half in (Halves small small, Halves large small)
  | xI half => let (small, large) := layouts half in (Halves large small, Halves large large)
  end.

(** The layout of a table with [size] entries. *)
Definition layout (size : nat) : array unit := fst (layouts (Pos.of_nat size)).

(** * Sets

    Sets are built by [fork] alone, so a set has one form. Soundness does not
    depend on that, but accepting every valid basis does. *)

Inductive set := Nothing | Everything | Fork (even odd : set).

Definition fork (even odd : set) : set :=
  match even, odd with
  | Nothing, Nothing => Nothing
  | Everything, Everything => Everything
  | _, _ => Fork even odd
  end.

Fixpoint has_first (s : set) : bool :=
  match s with Nothing => false | Everything => true | Fork even _ => has_first even end.

Fixpoint has_later (s : set) (p : positive) : bool :=
  match s with
  | Nothing => false
  | Everything => true
  | Fork even odd => match p with xO p => has_later even p | xI p => has_later odd p | xH => has_first odd end
  end.

Definition has (s : set) (i : N) : bool :=
  match s with
  | Nothing => false
  | Everything => true
  | Fork even _ => match i with N0 => has_first even | Npos p => has_later s p end
  end.

Definition is_nothing (s : set) : bool := match s with Nothing => true | _ => false end.
Definition is_everything (s : set) : bool := match s with Everything => true | _ => false end.

Fixpoint subset (a b : set) : bool :=
  match a with
  | Nothing => true
  | Everything => match b with Everything => true | _ => false end
  | Fork a0 a1 =>
      match b with Nothing => false | Everything => true | Fork b0 b1 => subset a0 b0 &&& subset a1 b1 end
  end.

Fixpoint disjoint (a b : set) : bool :=
  match a with
  | Nothing => true
  | Everything => match b with Nothing => true | _ => false end
  | Fork a0 a1 =>
      match b with Nothing => true | Everything => false | Fork b0 b1 => disjoint a0 b0 &&& disjoint a1 b1 end
  end.

Fixpoint union (a b : set) : set :=
  match a with
  | Nothing => b
  | Everything => Everything
  | Fork a0 a1 =>
      match b with Nothing => a | Everything => Everything | Fork b0 b1 => fork (union a0 b0) (union a1 b1) end
  end.

Fixpoint inter (a b : set) : set :=
  match a with
  | Nothing => Nothing
  | Everything => b
  | Fork a0 a1 =>
      match b with Nothing => Nothing | Everything => a | Fork b0 b1 => fork (inter a0 b0) (inter a1 b1) end
  end.

Fixpoint minus (a b : set) {struct b} : set :=
  match b with
  | Nothing => a
  | Everything => Nothing
  | Fork b0 b1 =>
      match a with
      | Nothing => Nothing
      | Everything => Fork (minus a b0) (minus a b1)
      | Fork a0 a1 => fork (minus a0 b0) (minus a1 b1)
      end
  end.

Definition unions (l : list set) : set := fold_right union Nothing l.

(** Entry [i] alone, in a table laid out like [t]. *)
Fixpoint single {A} (t : array A) (i : N) : set :=
  match t with
  | Cell _ => Everything
  | Halves even odd =>
      match i with
      | N0 => Fork (single even N0) Nothing
      | Npos (xO p) => Fork (single even (Npos p)) Nothing
      | Npos xH => Fork Nothing (single odd N0)
      | Npos (xI p) => Fork Nothing (single odd (Npos p))
      end
  end.

(** The indices whose items pass [f]. *)
Definition select {A} (f : A -> bool) : array A -> set :=
  fix select t :=
    match t with
    | Cell a => if f a then Everything else Nothing
    | Halves even odd => fork (select even) (select odd)
    end.

Fixpoint low_bits (size : nat) (mask : N) : list bool :=
  match size, mask with
  | 0, _ => []
  | S size, N0 => false :: low_bits size N0
  | S size, Npos (xO p) => false :: low_bits size (Npos p)
  | S size, Npos xH => true :: low_bits size N0
  | S size, Npos (xI p) => true :: low_bits size (Npos p)
  end.

Definition set_of (size : nat) (mask : N) : set :=
  select (fun b => b) (array_of false (low_bits size mask)).

(** * Edges, indexed by target

    Each node holds the sources of the edges whose targets lie below it. *)

Inductive fan := Tip (below : set) | Spread (below : set) (even odd : fan).

Definition all_sources (f : fan) : set := match f with Tip s | Spread s _ _ => s end.

(** The edges with even targets and those with odd ones, each target halved. *)
Fixpoint by_parity (edges even odd : list (set * N)) : list (set * N) * list (set * N) :=
  match edges with
  | [] => (even, odd)
  | (source, i) :: edges =>
      match i with
      | N0 => by_parity edges ((source, N0) :: even) odd
      | Npos (xO p) => by_parity edges ((source, Npos p) :: even) odd
      | Npos xH => by_parity edges even ((source, N0) :: odd)
      | Npos (xI p) => by_parity edges even ((source, Npos p) :: odd)
      end
  end.

Fixpoint fan_of (t : array unit) (edges : list (set * N)) : fan :=
  match t, edges with
  | Halves even odd, _ :: _ =>
      let halves := by_parity edges [] [] in
      let f0 := fan_of even (fst halves) in
      let f1 := fan_of odd (snd halves) in
      Spread (union (all_sources f0) (all_sources f1)) f0 f1
  | _, _ => Tip (unions (map fst edges))
  end.

Fixpoint sources (f : fan) (targets : set) : set :=
  match targets with
  | Nothing => Nothing
  | Everything => all_sources f
  | Fork t0 t1 => match f with Tip s => s | Spread _ f0 f1 => union (sources f0 t0) (sources f1 t1) end
  end.
