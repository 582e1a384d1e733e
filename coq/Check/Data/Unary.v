(** Locations are unary numbers, and may run to thousands. A deep pattern goes through
    one several times as fast as a call for each [S]. *)

From Coq Require Import List BinPos Bool.
From Sracert.Check.Data Require Import Prelude Maps Memo.

Local Notation S4 n := (S (S (S (S n)))).
Local Notation S16 n := (S4 (S4 (S4 (S4 n)))).
Local Notation S64 n := (S16 (S16 (S16 (S16 n)))).

(** [Pos.of_succ_nat (n + 64 * strides)]. *)
Fixpoint binary_after (strides : positive) (n : nat) : positive :=
  match n with
  | S64 n => binary_after (Pos.succ strides) n
  | _ => Pos.of_succ_nat n + strides~0~0~0~0~0~0
  end.

(** [Pos.of_succ_nat n]. *)
Definition to_binary (n : nat) : positive :=
  match n with S64 n => binary_after 1 n | _ => Pos.of_succ_nat n end.

(** Its inverse. *)
Definition to_unary (p : positive) : nat := Nat.pred (Pos.to_nat p).

Definition binary_table (l : list nat) : store bool :=
  fold_right (fun i s => put_pos false s (to_binary i) true) Blank l.

(** Whether a number is in [l]. Apply it to [l] once.

    A search for [i] takes up to [i] steps for each entry. So only small numbers are searched for,
    and the first large one has all of [l] turned into binary. *)
Definition listed_in (l : list nat) : nat -> bool :=
  let table := delay (fun _ => binary_table l) in
  let look k := if Pos.leb k 32 then any (Nat.eqb (to_unary k)) l else get_pos false (force table) k in
  let known := cached look in fun i => known (to_binary i).
