(** Erasure, as docs/certificate-erasure.md describes it: locations whose values
    nothing tests hold 0 instead, so that a basis need not list those values. A cap
    is the erasure of just the values past a bound, and its locations count as erased here.

    [erase] makes that program, and [check_erasure] sees that nothing tested depends
    on what was erased. It takes a note for each place, and only checks that each
    step keeps the notes true. Sets of registers are bit masks. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Spec Require C11 Fair.
From Sracert.Check.Data Require Import Prelude Maps.
From Sracert.Check.Erasure Require Import Values.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** From the first number up to, but not including, the second. *)
Definition span := (Z * Z)%type.

Record note := Note {
  intact : N;          (* registers that hold what they would without the erasure; the others are close to that *)
  passed : list place  (* branches whose tests are false *)
}.

Record thread_notes := ThreadNotes { always_intact : N; place_notes : list note }.

Record erasure := Erasure { erased_how : collapse; erased_spans : list span; erasure_notes : list thread_notes }.

(** * Expressions *)

Definition mentions_only {V} (ok : V -> bool) : expr V -> bool :=
  fix go e :=
    match e with
    | Const _ => true
    | Var v => ok v
    | Apply _ a b => go a &&& go b
    | If a b c => go a &&& go b &&& go c
    | Lookup _ a => go a
    end.

Definition same_expr : forall a b : expr reg, {a = b} + {a <> b}.
Proof. decide equality; auto using Z.eq_dec, N.eq_dec, PeanoNat.Nat.eq_dec. decide equality. Defined.

Definition is_power (n : Z) : bool := (n =? 2 ^ Z.log2 n)%Z.

(** [Some (m, d)] says that [e] is register [r] plus [d], modulo [m]. That covers the ways in which a counter wraps. *)
Fixpoint drift (r : reg) (e : expr reg) : option (Z * Z) :=
  match e with
  | Var v => if N.eqb v r then Some (0, 0) else None
  | Apply op a (Const c) =>
      match op, drift r a with
      | Add, Some (m, d) => Some (m, d + c)
      | Sub, Some (m, d) => Some (m, d - c)
      | Rem, Some (m, d) => Some (Z.gcd m c, d)
      | And, Some (m, d) => if is_power (c + 1) then Some (Z.gcd m (c + 1), d) else None
      | Xor, Some (m, d) => if is_power (Z.abs c) then Some (Z.gcd m c, d) else None
      | _, _ => None
      end
  | If _ yes no =>
      match drift r yes, drift r no with
      | Some (m, d), Some (m', d') => Some (Z.gcd (Z.gcd m m') (d - d'), d)
      | _, _ => None
      end
  | _ => None
  end%Z.

(** An update with this guard and value is never quiet. *)
Definition always_changes (r : reg) (guard e : expr reg) : bool :=
  match guard, drift r e with
  | Const c, Some (m, d) => negb (c =? 0)%Z &&& negb (Z.gcd m d =? Z.abs m)%Z
  | _, _ => false
  end.

(** Where [address] lies if [test] is false, provided that is the bounds check of its index. *)
Definition checked_span (test address : expr reg) : option span :=
  match test with
  | If (Apply Less index (Const 0%Z)) (Const 1%Z) (Apply AtMost (Const (Zpos size)) index') =>
      let base := match address with Apply Add _ (Const base) => base | _ => 0%Z end in
      if same_expr index index' then
        if same_expr address index then Some (0, Zpos size)%Z
        else if same_expr address (Apply Add index (Const base)) then Some (base, base + Zpos size)%Z
        else None
      else None
  | _ => None
  end.

(** * One thread *)

Section Thread.
  Variables (how : collapse) (spans : list span) (location_count : Z).
  Variables (test_at : place -> expr reg) (note_at : place -> note).

  Fixpoint span_after (branches : list place) (address : expr reg) : span :=
    match branches with
    | [] => match address with Const x => (x, x + 1) | _ => (0, location_count) end%Z
    | k :: rest => match checked_span (test_at k) address with Some s => s | None => span_after rest address end
    end.

  (** The access at place [k] is surely to an erased location, or surely to none. *)
  Definition surely_erased (k : place) (address : expr reg) : bool :=
    let (low, high) := span_after (passed (note_at k)) address in
    any (fun s => (fst s <=? low) &&& (high <=? snd s))%Z spans.

  Definition surely_kept (k : place) (address : expr reg) : bool :=
    let (low, high) := span_after (passed (note_at k)) address in
    all (fun s => (high <=? fst s) ||| (snd s <=? low))%Z spans.

  (** Writing 0 over 0, or a bound over itself, is quiet.
      So an update that never was becomes a progress point, where no thread is stuck either. *)
  Definition erase_line (k : place) (line : mark * instr) : mark * instr :=
    match line with
    | (mk, Store a e) => (mk, Store a (if surely_erased k a then collapsing how e else e))
    | (mk, Update r a guard e) =>
        (match mk with Inner => Inner | _ => if surely_erased k a &&& always_changes r guard e then Progress else mk end,
         Update r a guard (if surely_erased k a then collapsing how e else e))
    | _ => line
    end.

  Definition intact_after (k : place) (i : instr) : N :=
    let here := intact (note_at k) in
    let set r (stays : bool) := if stays then N.setbit here r else N.clearbit here r in
    match i with
    | Assign r e => set r (is_same (likeness_of how (N.testbit here) e))
    | Load r a | Update r a _ _ => set r (surely_kept k a)
    | _ => here
    end.

  Definition is_spared (i : instr) (r : reg) : bool :=
    match i with Assign set _ | Load set _ | Update set _ _ _ => negb (N.eqb r set) | _ => true end.

  (** The places that can follow, each with whether it is got to by a test that is false. *)
  Definition exits (k : place) (i : instr) : list (place * bool) :=
    match i with
    | Branch (Const (Zpos _ | Zneg _)) target => [(target, false)]
    | Branch _ target => [(target, false); (N.succ k, true)]
    | Choose targets => map (fun target => (target, false)) targets
    | Stop _ => []
    | _ => [(N.succ k, false)]
    end.

  Definition check_exit (k : place) (i : instr) (exit : place * bool) : bool :=
    let there := note_at (fst exit) in
    N.eqb (N.land (intact there) (intact_after k i)) (intact there) &&&
    all (fun branch => snd exit &&& N.eqb branch k |||
                       any (N.eqb branch) (passed (note_at k)) &&& mentions_only (is_spared i) (test_at branch))
        (passed there).

  Definition check_written (k : place) (address : expr reg) (value : likeness) : bool :=
    if surely_erased k address then is_close how value else surely_kept k address &&& is_same value.

  (** The instruction does what it would without the erasure, and each register stays close. *)
  Definition check_operands (k : place) (i : instr) : bool :=
    let before := likeness_of how (N.testbit (intact (note_at k))) in
    let after := likeness_of how (N.testbit (intact_after k i)) in
    match i with
    | Assign _ e => is_close how (before e)
    | Branch test _ => is_decided how (before test)
    | Load _ a => is_same (before a)
    | Store a e => is_same (before a) &&& check_written k a (before e)
    | Update _ a guard e => is_same (before a) &&& is_decided how (after guard) &&& check_written k a (after e)
    | _ => true
    end.

  Definition check_code (code : list (mark * instr)) : bool :=
    match passed (note_at 0%N) with [] => true | _ => false end &&&
    all (fun '(k, (_, i)) => check_operands k i &&& all (check_exit k i) (exits k i)) (number 0 code).
End Thread.

(** * Programs *)

Section Program.
  Variables (e : erasure) (p : program).

  Definition is_erased_at (x : Z) : bool := any (fun s => (fst s <=? x) &&& (x <? snd s))%Z (erased_spans e).

  Definition erase_value (x : Z) (v : value) : value := if is_erased_at x then collapsed (erased_how e) v else v.

  Definition notes_of (t : tid) : thread_notes := nth t (erasure_notes e) (ThreadNotes 0 []).

  (** Compute this, and the next, once for each thread. *)
  Definition note_of (t : tid) : place -> note :=
    let always := always_intact (notes_of t) in
    let notes := index (place_notes (notes_of t)) in
    fun k => let n := get_or (Note 0 []) notes k in Note (N.lor always (intact n)) (passed n).

  Definition test_of (t : tid) : place -> expr reg :=
    let code := index (nth t (threads p) []) in
    fun k => match get code k with Some (_, Branch test _) => test | _ => Const 0%Z end.

  Definition erase_thread (t : tid) : list (mark * instr) :=
    let line := erase_line (erased_how e) (erased_spans e) (Z.of_nat (locations p)) (test_of t) (note_of t) in
    map (fun '(k, old) => line k old) (number 0 (nth t (threads p) [])).

  Definition erase_start (st : start) : start := {|
    start_memory := map (fun '(x, v) => option_map (erase_value (Z.of_N x)) v) (number 0 (start_memory st));
    start_registers := start_registers st
  |}.

  Definition erase : program := {|
    locations := locations p;
    plain := plain p;
    lookups := lookups p;
    threads := map erase_thread (List.seq 0 (length (threads p)));
    starts := map erase_start (starts p);
    constraint := constraint p
  |}.

  Definition is_intact (o : observable) : bool :=
    match o with
    | Reg t r => N.testbit (always_intact (notes_of t)) r
    | Latest x => negb (is_erased_at (Z.of_nat x))
    | Pc _ | Written _ => true
    end.

  (** Neither the program nor one of the [conditions] tests what is erased. *)
  Definition check_erasure (conditions : list (expr observable)) : bool :=
    all (fun c => is_decided (erased_how e) (likeness_of (erased_how e) is_intact c)) (constraint p :: conditions) &&&
    all (fun t => check_code (erased_how e) (erased_spans e) (Z.of_nat (locations p)) (test_of t) (note_of t)
                    (nth t (threads p) []))
        (List.seq 0 (Nat.max (length (threads p)) (length (erasure_notes e)))).

  Definition promised (live : Fair.liveness) : list (expr observable) :=
    flat_map (fun promise => match promise with Fair.Eventually Q => [Q] | Fair.LeadsTo P Q => [P; Q] end)
      (Fair.promises live).

  (** For a claim of liveness, each stride must be one step. *)
  Definition check_live_erasure (m : model) (live : Fair.liveness) : bool :=
    check_erasure (promised live) &&&
    match m with
    | SC => all (all (fun line => match fst line with Inner => false | _ => true end)) (threads p)
    | _ => true
    end.
End Program.

Definition erase_ordered (e : erasure) (p : C11.ordered_program) : C11.ordered_program :=
  {| C11.core := erase e (C11.core p); C11.orderings := C11.orderings p |}.
