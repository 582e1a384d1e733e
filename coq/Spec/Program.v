(** The core language, into which every reader compiles. *)

From Coq Require Import List ZArith.
From Sracert.Spec Require Import Graph System.
Import ListNotations.

Definition reg := N.
Definition place := N.  (* an index into a thread's code *)

(** * Expressions, over unbounded integers *)

Inductive operator :=
| Add | Sub | Mul | Div | Rem | And | Or | Xor | Shl | Shr
| Equal | Unequal | Less | AtMost.

Inductive expr (variable : Type) :=
| Const (z : Z)
| Var (v : variable)
| Apply (op : operator) (a b : expr variable)
| If (test yes no : expr variable)
| Lookup (table : nat) (index : expr variable).
Arguments Const {variable}.
Arguments Var {variable}.
Arguments Apply {variable}.
Arguments If {variable}.
Arguments Lookup {variable}.

Definition operate (op : operator) (a b : Z) : Z :=
  match op with
  | Add => a + b | Sub => a - b | Mul => a * b | Div => Z.quot a b | Rem => Z.rem a b
  | And => Z.land a b | Or => Z.lor a b | Xor => Z.lxor a b
  | Shl => Z.shiftl a b | Shr => Z.shiftr a b
  | Equal => Z.b2z (a =? b) | Unequal => Z.b2z (negb (a =? b))
  | Less => Z.b2z (a <? b) | AtMost => Z.b2z (a <=? b)
  end%Z.

(** Any value but 0 is true. A lookup outside its table gives 0. *)
Fixpoint eval {variable} (tables : list (list Z)) (env : variable -> Z) (e : expr variable) : Z :=
  match e with
  | Const z => z
  | Var v => env v
  | Apply op a b => operate op (eval tables env a) (eval tables env b)
  | If test yes no => if eval tables env test =? 0 then eval tables env no else eval tables env yes
  | Lookup table index =>
      let i := eval tables env index in
      if i <? 0 then 0 else nth (Z.to_nat i) (nth table tables []) 0
  end%Z.

(** * Programs *)

(** Why a thread takes no more steps: it ended, or failed an assumption or an assertion. *)
Inductive ending := Ended | Assumed | Failed.

Inductive instr :=
| Assign (r : reg) (e : expr reg)
| Branch (test : expr reg) (target : place)
| Choose (targets : list place)
| Load (r : reg) (x : expr reg)
| Store (x e : expr reg)
| Update (r : reg) (x guard e : expr reg)  (* [guard] and [e] find the loaded value in [r] *)
| Stop (why : ending).

(** [Inner] is the inside of an atomic stretch, and matters only under SC.
    [Progress] and [Idle] matter only to hangs. *)
Inductive mark := Unmarked | Inner | Progress | Idle.

(** What a property can see. [Latest x] is 0 while [x] is unwritten. *)
Inductive observable :=
| Pc (t : tid)
| Reg (t : tid) (r : reg)
| Latest (x : loc)
| Written (x : loc).

(** A way to start. A register that is not listed starts at 0, and a location unwritten. *)
Record start := {
  start_memory : list (option value);
  start_registers : list (list Z)
}.

Record program := {
  locations : nat;
  plain : list loc;
  lookups : list (list Z);
  threads : list (list (mark * instr));
  starts : list start;
  constraint : expr observable  (* matters only under SC *)
}.

(** * Steps *)

Record state := { pc : place; regs : reg -> Z }.

Definition fetch (p : program) (t : tid) (s : state) : option (mark * instr) :=
  nth_error (nth t (threads p) []) (N.to_nat (pc s)).
Definition instr_at p t s : option instr := option_map snd (fetch p t s).
Definition mark_at p t s : option mark := option_map fst (fetch p t s).

Definition compute (p : program) (s : state) (e : expr reg) : Z := eval (lookups p) (regs s) e.

(** [e] names location [x]. An access to any other address blocks. *)
Definition address p s (e : expr reg) (x : loc) : Prop :=
  compute p s e = Z.of_nat x /\ x < locations p.

Definition jump (s : state) (target : place) : state := {| pc := target; regs := regs s |}.
Definition next (s : state) : state := jump s (N.succ (pc s)).
Definition assign (s : state) (r : reg) (v : Z) : state :=
  {| pc := N.succ (pc s); regs := fun r' => if N.eqb r' r then v else regs s r' |}.

Inductive step (p : program) (t : tid) (s : state) : option label -> state -> Prop :=
| step_assign r e :
    instr_at p t s = Some (Assign r e) ->
    step p t s None (assign s r (compute p s e))
| step_branch test target :
    instr_at p t s = Some (Branch test target) ->
    step p t s None (if Z.eqb (compute p s test) 0 then next s else jump s target)
| step_choose targets target :
    instr_at p t s = Some (Choose targets) -> In target targets ->
    step p t s None (jump s target)
| step_load r a x v :
    instr_at p t s = Some (Load r a) -> address p s a x ->
    step p t s (Some (R x v)) (assign s r v)
| step_store a x e :
    instr_at p t s = Some (Store a e) -> address p s a x ->
    step p t s (Some (W x (compute p s e))) (next s)
| step_update r a x guard e v :
    instr_at p t s = Some (Update r a guard e) -> address p s a x ->
    let s' := assign s r v in
    step p t s (Some (if Z.eqb (compute p s' guard) 0 then R x v else RMW x v (compute p s' e))) s'.

Definition start_state (st : start) (t : tid) : state :=
  {| pc := 0%N; regs := fun r => nth (N.to_nat r) (nth t (start_registers st) []) 0%Z |}.
Definition start_values (st : start) : values := fun x => nth x (start_memory st) None.

Definition system_of (p : program) : system := {|
  local := state;
  begins q mem := exists st, In st (starts p) /\
    (forall t, q t = start_state st t) /\ (forall x, mem x = start_values st x);
  moves := step p
|}.

(** * Conditions on states *)

Definition observe (q : tid -> state) (mem : values) (o : observable) : Z :=
  match o with
  | Pc t => Z.of_N (pc (q t))
  | Reg t r => regs (q t) r
  | Latest x => match mem x with Some v => v | None => 0%Z end
  | Written x => match mem x with Some _ => 1%Z | None => 0%Z end
  end.

Definition holds (p : program) (q : tid -> state) (mem : values) (e : expr observable) : Prop :=
  eval (lookups p) (observe q mem) e <> 0%Z.
