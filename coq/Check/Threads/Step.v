(** Thread states as data, and what their next instruction does, in 64 bits. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude Maps Memo Unary.
From Sracert.Check.Threads Require Import Eval.
Local Open Scope lazy_bool_scope.

(** A register that is not listed is 0. The functions here keep the list in rising order. *)
Record snapshot := Snap { snap_pc : place; snap_regs : list (reg * Z) }.

Fixpoint get_reg (l : list (reg * Z)) (r : reg) : Z :=
  match l with nil => Z0 | (k, v) :: l => if N.eqb r k then v else get_reg l r end.

Fixpoint set_reg (l : list (reg * Z)) (r : reg) (v : Z) : list (reg * Z) :=
  match l with
  | nil => (r, v) :: nil
  | (k, _) as entry :: rest =>
      match N.compare r k with
      | Lt => (r, v) :: l
      | Eq => (r, v) :: rest
      | Gt => entry :: set_reg rest r v
      end
  end.

Fixpoint regs_eqb (a b : list (reg * Z)) : bool :=
  match a, b with
  | nil, nil => true
  | (r, v) :: a, (k, w) :: b => if N.eqb r k then if Z.eqb v w then regs_eqb a b else false else false
  | _, _ => false
  end.

Definition snapshot_eqb (a b : snapshot) : bool :=
  if N.eqb (snap_pc a) (snap_pc b) then regs_eqb (snap_regs a) (snap_regs b) else false.

Fixpoint sparse (r : reg) (l : list Z) : list (reg * Z) :=
  match l with
  | nil => nil
  | Z0 :: l => sparse (N.succ r) l
  | v :: l => (r, v) :: sparse (N.succ r) l
  end.

Definition start_snapshot (st : start) (t : tid) : snapshot :=
  Snap 0%N (sparse 0%N (nth t (start_registers st) nil)).

(** A program, arranged for quick access. Build it once. *)
Record compiled := {
  location_count : Z;
  location_at : positive -> loc;  (* so that all accesses of a location share its unary number *)
  is_plain : loc -> bool;
  lookup_tries : list (trie Z);
  code_tries : list (trie (mark * instr))
}.

Definition compile (p : program) : compiled := {|
  location_count := Z.of_nat (locations p);
  location_at := cached Pos.to_nat;
  is_plain := listed_in (plain p);
  lookup_tries := map index (lookups p);
  code_tries := map index (threads p)
|}.

Definition line_at (c : compiled) (t : tid) (k : snapshot) : option (mark * instr) :=
  get (nth t (code_tries c) Blank) (snap_pc k).

Definition compute64 (c : compiled) (k : snapshot) (e : expr reg) : option Z :=
  eval64 (lookup_tries c) (get_reg (snap_regs k)) e.

Definition jump_to (k : snapshot) (target : place) : snapshot := Snap target (snap_regs k).
Definition advance (k : snapshot) : snapshot := jump_to k (N.succ (snap_pc k)).
Definition assign_to (k : snapshot) (r : reg) (v : Z) : snapshot :=
  Snap (N.succ (snap_pc k)) (set_reg (snap_regs k) r v).

(** How a load or an update goes on, given the value that it read. *)
Inductive reception :=
| Loaded (k : snapshot)
| Updated (new : Z) (k : snapshot)
| GuardFault
| ValueFault.

Inductive effect :=
| Silent (k : snapshot)  (* an assignment or a branch *)
| Choice (ks : list snapshot)
| Reading (x : loc) (receive : Z -> reception)
| Storing (x : loc) (v : Z) (k : snapshot)
| Blocked  (* at a [Stop], outside the code, or at an address that is no location *)
| Faulted.

Definition location_named (c : compiled) (z : Z) : option loc :=
  if Z.leb 0 z &&& Z.ltb z (location_count c) then Some match z with Zpos p => location_at c p | _ => 0 end else None.

Definition with_address (c : compiled) (k : snapshot) (a : expr reg) (access : loc -> effect) : effect :=
  match compute64 c k a with
  | Some z => match location_named c z with Some x => access x | None => Blocked end
  | None => Faulted
  end.

Definition receive_update (c : compiled) (k : snapshot) (guard e : expr reg) : reception :=
  match compute64 c k guard with
  | Some Z0 => Loaded k
  | Some _ => match compute64 c k e with Some new => Updated new k | None => ValueFault end
  | None => GuardFault
  end.

Definition instr_effect (c : compiled) (k : snapshot) (i : instr) : effect :=
  match i with
  | Assign r e => match compute64 c k e with Some v => Silent (assign_to k r v) | None => Faulted end
  | Branch test target =>
      match compute64 c k test with
      | Some v => Silent (if Z.eqb v 0 then advance k else jump_to k target)
      | None => Faulted
      end
  | Choose targets => Choice (map (jump_to k) targets)
  | Load r a => with_address c k a (fun x => Reading x (fun v => Loaded (assign_to k r v)))
  | Store a e =>
      with_address c k a (fun x =>
        match compute64 c k e with Some v => Storing x v (advance k) | None => Faulted end)
  | Update r a guard e =>
      with_address c k a (fun x => Reading x (fun v => receive_update c (assign_to k r v) guard e))
  | Stop _ => Blocked
  end.

Definition effect_at (c : compiled) (t : tid) (k : snapshot) : effect :=
  match line_at c t k with Some (_, i) => instr_effect c k i | None => Blocked end.

(** The location that [i] accesses, unless its address faults or is no location. *)
Definition accessed (c : compiled) (k : snapshot) (i : instr) : option loc :=
  match i with
  | Load _ a | Store a _ | Update _ a _ _ =>
      match compute64 c k a with Some z => location_named c z | None => None end
  | _ => None
  end.

(** The state that a snapshot stands for. *)
Definition restore (k : snapshot) : state := {| pc := snap_pc k; regs := get_reg (snap_regs k) |}.

(** * What both checkers ask of the next instruction *)

(** How many instructions an atomic stretch may run. *)
Definition stretch_steps : N := 10000.

Definition mark_of (c : compiled) (t : tid) (k : snapshot) : mark :=
  match line_at c t k with Some (mk, _) => mk | None => Unmarked end.

Definition is_inside (m : model) (c : compiled) (t : tid) (k : snapshot) : bool :=
  match m with SC => match mark_of c t k with Inner => true | _ => false end | _ => false end.

Definition has_ended (c : compiled) (t : tid) (k : snapshot) : bool :=
  match line_at c t k with Some (_, Stop Ended) => true | _ => false end.

Definition is_store (i : instr) : bool := match i with Store _ _ => true | _ => false end.

Definition race_counts (bad : property) (c : compiled) (i : instr) (x : loc) : bool :=
  (write_races bad &&& is_store i) ||| (data_races bad &&& is_plain c x).

(** The location that [t] is about to access, if a race there counts. *)
Definition race_site (bad : property) (c : compiled) (t : tid) (k : snapshot) : list loc :=
  match line_at c t k with
  | Some (_, i) => match accessed c k i with Some x => if race_counts bad c i x then x :: nil else nil | None => nil end
  | None => nil
  end.
