(** Small programs with bases that the checker accepts, each beside changes that it must reject.

    Soundness is proved, but a checker that rejected everything would be sound
    too, and some rules of the format are not needed for soundness. *)

From Coq Require Import List NArith ZArith Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Cubes Require Import Syntax.
From Sracert.Check.Tables Require Import Eval Step Live Atoms Settle Trees.
From Sracert.Check Require Import Basis.
Import ListNotations.
Local Open Scope Z_scope.

Arguments Assign r%N e.
Arguments Branch test target%N.
Arguments Load r%N x.
Arguments Update r%N x guard e.
Arguments Snap snap_pc%N snap_regs.
Arguments Split c s%N inside outside.
Arguments Need c%N.

Definition r0 : expr reg := Var 0%N.
Definition r1 : expr reg := Var 1%N.
Definition goto (target : N) : instr := Branch (Const 1) target.
Definition unmarked : list instr -> list (mark * instr) := map (pair Unmarked).

(** Two locations that start at 0, of which the first is plain, and two registers a thread. *)
Definition program_of (code : list (list (mark * instr))) (limit : expr observable) : program := {|
  locations := 2; plain := [0%nat]; lookups := []; threads := code; constraint := limit;
  starts := [{| start_memory := [Some 0; Some 0]; start_registers := map (fun _ => [0; 0]) code |}]
|}.
Definition free (code : list (list (mark * instr))) : program := program_of code (Const 1).

Definition only_clauses (es : list (expr observable)) : property := Build_property es false false false.
Definition only_hangs : property := Build_property [] false false true.
Definition at_places : list N -> list snapshot := map (fun at_place => Snap at_place []).
Definition bits : list (option value) := [Some 0; Some 1].
Definition zero : list (option value) := [Some 0].

Definition accepts (m : model) (p : program) (bad : property) (b : basis) (needs : list (list need)) : bool :=
  let count := N.of_nat (length (basis_cubes b)) in check_basis m p bad b count && check_part m p bad b 0 count needs.

Definition rejected (results : list bool) : Prop := existsb (fun result => result) results = false.

(** * Evaluation *)

Example operators_at_the_edges :
  let least := - 2 ^ 63 in
  [operate64 Sub (least + 1) 1; operate64 Rem least (-1); operate64 Shl (-1) 63; operate64 Shr (-5) (2 ^ 62);
   operate64 Sub least 1; operate64 Div least (-1); operate64 Div 1 0; operate64 Rem 1 0;
   operate64 Shl 1 63; operate64 Shl 0 64; operate64 Shl 0 (-1); operate64 Shr 0 (-1)] =
  [Some least; Some 0; Some least; Some (-1)] ++ repeat None 8.
Proof. now vm_compute. Qed.

(** * Settling *)

Definition settles (code : list (mark * instr)) (bad : property) : snapshot :=
  let p := free [code] in settle SRA p bad (compile p) 0%nat (Snap 0 []).

Definition counting (second : mark) : list (mark * instr) :=
  [(Unmarked, Assign 0 (Const 5)); (second, Assign 1 (Apply Add r0 r0)); (Unmarked, Store (Const 0) r1);
   (Unmarked, Stop Ended)].

Example settling_stops_where_something_shows :
  [settles (counting Progress) (only_clauses []);
   settles (counting Progress) only_hangs;
   settles (counting Unmarked) (only_clauses [Apply Equal (Var (Pc 0%nat)) (Const 2)]);
   settles (counting Unmarked) (only_clauses [Apply Less (Var (Reg 0%nat 0%N)) (Const 9)]);
   settles (counting Unmarked) (only_clauses [Apply Less (Var (Reg 0%nat 0%N)) (Const 3)]);
   settles (counting Unmarked) (only_clauses [Apply Div (Const 0) (Var (Pc 0%nat))])] =
  [Snap 2 [(1%N, 10)]; Snap 1 [(0%N, 5)]; Snap 1 [(0%N, 5)]; Snap 2 [(0%N, 5); (1%N, 10)]; Snap 0 []; Snap 0 []].
Proof. now vm_compute. Qed.

Example settling_takes_a_thousand_strides :
  settles (unmarked [Assign 0 (Apply Add r0 (Const 1)); Branch r0 0; Stop Ended]) (only_clauses []) =
  Snap 0 [(0%N, 500)].
Proof. now vm_compute. Qed.

Example a_register_that_feeds_only_itself_is_dead :
  settles (unmarked [Assign 0 (Apply Add r0 (Const 1)); goto 0]) (only_clauses []) = Snap 0 [].
Proof. now vm_compute. Qed.

(** * Tables, escapes and clauses: one thread that writes 1 if it reads 1 *)

Definition echo (stored : expr reg) : program :=
  free [unmarked [Load 0 (Const 0); Branch r0 3; Stop Ended; Store (Const 1) stored; Stop Ended]].
Definition echoed : property := only_clauses [Var (Latest 1%nat)].
Definition reads_one : cube := Cube [] [] [(0%nat, [Read 0%nat 2%N false Anyone])].

Definition echo_basis values states (clause : list tree) (escapes : list (list need)) : basis :=
  Basis values states [] [reads_one] Clear clause Clear escapes.
Definition echo_with values states clause escapes : bool :=
  accepts SRA (echo (Const 1)) echoed (echo_basis values states clause escapes) [[]].
Definition echo_states : list (list snapshot) := [at_places [0; 2]%N].

Example echo_accepted : echo_with [bits; zero] echo_states [Clear] [[Need 0]] = true.
Proof. now vm_compute. Qed.

Example echo_rejected : rejected
  [echo_with [bits; zero] echo_states [Clear] [[]];                              (* the escape is not covered *)
   echo_with [bits; zero] echo_states [Clear] [[Need 0; Need 1]];                (* no such cube *)
   echo_with [bits; zero] echo_states [Clear] [[Need 0]; []];                    (* too many lists of needs *)
   echo_with [bits; bits] echo_states [Clear] [[Need 0]];                        (* the clause is not known *)
   echo_with [bits; zero] echo_states [] [[Need 0]];                             (* too few trees *)
   echo_with [bits; zero] echo_states [Cover [Need 0]] [[Need 0]];               (* clear, but not covered *)
   echo_with [bits; zero] echo_states [Split (OfThread 1%nat) 1 Clear Clear] [[Need 0]];
   echo_with [bits; zero] echo_states [Split (OfThread 0%nat) 3 Clear (Cover [Need 1])] [[Need 0]];
   echo_with [bits; [Some 0; Some 0]] echo_states [Clear] [[Need 0]];            (* a repeated value *)
   echo_with [bits; [None]] echo_states [Clear] [[Need 0]];                      (* the start is missing *)
   echo_with [bits; zero; zero] echo_states [Clear] [[Need 0]];                  (* too many tables *)
   echo_with [bits; zero] [at_places [0; 2; 2]%N] [Clear] [[Need 0]];            (* a repeated state *)
   echo_with [bits; zero] [at_places [0]%N] [Clear] [[Need 0]]].                 (* a real escape *)
Proof. now vm_compute. Qed.

Example parts_must_count_their_cubes : rejected
  (let b := echo_basis [bits; zero] echo_states [Clear] [[Need 0]] in
   [check_basis SRA (echo (Const 1)) echoed b 0; check_part SRA (echo (Const 1)) echoed b 0 1 []]).
Proof. now vm_compute. Qed.

(** An escape's cube has a list for a plain read, and the latest value for an update. *)
Example escapes_of_updates :
  let covered_by d guard :=
    check_basis SRA (free [unmarked [Update 0 (Const 0) guard (Apply Div r0 (Apply Sub r0 (Const 1))); goto 0]])
      (only_clauses []) (Basis [bits; zero] [at_places [0%N]] [] [d] Clear [] Clear [[Need 0]]) 1 in
  let latest_one := Cube [] [(0%nat, 2%N)] [] in
  let faulty := Apply Div (Const 1) (Apply Sub r0 (Const 1)) in
  [covered_by latest_one (Const 1); covered_by latest_one faulty; covered_by reads_one faulty] = [true; false; true].
Proof. now vm_compute. Qed.

(** * Races: two threads store 0 to one location *)

Example races_count_as_asked :
  let racing m x data write :=
    let code := unmarked [Store (Const x) (Const 0); Stop Ended] in
    let states := at_places [0; 1]%N in
    accepts m (free [code; code]) (Build_property [] data write false)
      (Basis [zero; zero] [states; states] [] [] Clear [] Clear [[]; []]) [] in
  [racing SRA 0 false false; racing SRA 1 true false; racing SRA 0 true false; racing SRA 1 false true;
   racing RA 1 false false] = [true; true; false; false; false].
Proof. now vm_compute. Qed.

(** * SC: an atomic stretch that adds 1, under a constraint *)

Definition adding (m : model) (limit : Z) (boxes : tree) : bool :=
  accepts m
    (program_of [[(Unmarked, Load 0 (Const 0)); (Inner, Store (Const 0) (Apply Add r0 (Const 1))); (Inner, goto 0)]]
       (Apply Less (Var (Latest 0%nat)) (Const limit)))
    (only_clauses []) (Basis [bits; zero] [at_places [0%N]] [] [] boxes [] Clear [[]]) [].

Example boxes_hold_the_escapes :
  let cut := Split (OfLocation 0%nat) 1 Clear (Cover [Need 9]) in
  [adding SC 1 cut; adding SC 2 cut; adding SC 1 Clear; adding SRA 1 cut;
   adding SC 1 (Split (OfLocation 2%nat) 1 cut cut)] = [true; false; false; false; false].
Proof. now vm_compute. Qed.

Example a_stretch_may_run_ten_thousand_instructions :
  let stretch (tail : list (mark * instr)) :=
    accepts SC
      (free [[(Unmarked, Choose [1%N]); (Inner, Assign 0 (Apply Add r0 (Const 1)));
              (Inner, Branch (Apply Less r0 (Const 4999)) 1)] ++ tail ++ [(Unmarked, Stop Ended)]])
      (only_clauses [])
      (Basis [zero; zero] [at_places [0; 3 + N.of_nat (length tail)]%N] [] [] Clear [] Clear [[]]) [] in
  [stretch [(Inner, Assign 1 r0)]; stretch [(Inner, Assign 1 r0); (Inner, Assign 1 r0)]] = [true; false].
Proof. now vm_compute. Qed.

(** * What is known *)

Example known_by_the_rules :
  let clear e :=
    accepts SC (free [unmarked [Stop Ended]]) (only_clauses [e])
      (Basis [bits; bits] [at_places [0%N]] [] [] Clear [Clear] Clear [[]]) [] in
  let (x, y) := (Var (Latest 0%nat), Var (Latest 1%nat)) in
  let fault := Apply Div (Const 1) (Const 0) in
  [clear (Apply Sub x x); clear (If x (Apply Sub y y) (Const 0)); clear (If fault (Const 0) (Const 0));
   clear (Apply Mul (Apply Sub x x) y); clear (If x (Apply Sub y y) (Const 1)); clear (Apply Mul fault (Const 0))] =
  [true; true; true; false; false; false].
Proof. now vm_compute. Qed.

(** * Hangs: one thread waits for a flag, and another may raise it *)

Definition waiting (loop : mark) (other : list instr) (other_states : list N) (cubes : list cube) (tr : tree) : bool :=
  accepts SRA
    (free [[(loop, Load 0 (Const 0)); (Unmarked, Branch (Apply Equal r0 (Const 0)) 0); (Unmarked, Stop Ended)];
           unmarked other])
    only_hangs (Basis [bits; zero] [at_places [0; 2]%N; at_places other_states] [] cubes Clear [] tr [[]; []])
    (map (fun _ => []) cubes).

Definition raising : list instr := [Store (Const 0) (Const 1); Stop Ended].
Definition raised_in_vain : cube := Cube [(1%nat, 2%N)] [(0%nat, 1%N)] [].
Definition by_flag (down : tree) : tree := Split (OfThread 1%nat) 1 Clear (Split (OfLocation 0%nat) 1 down Clear).

Example hangs_accepted :
  [waiting Unmarked raising [0; 1]%N [raised_in_vain] (by_flag (Cover [Need 0]));
   waiting Idle [Stop Ended] [0%N] [] Clear;
   waiting Progress [Stop Ended] [0%N] [] Clear;
   waiting Unmarked [Stop Assumed] [0%N] [] Clear;
   waiting Unmarked [Store (Const 1) (Const 0); goto 0] [0%N] [] Clear] = repeat true 5.
Proof. now vm_compute. Qed.

Example hangs_rejected : rejected
  [waiting Unmarked raising [0; 1]%N [raised_in_vain] (by_flag Clear);
   waiting Unmarked raising [0; 1]%N [raised_in_vain] (Split (OfThread 1%nat) 1 Clear (Cover [Need 0]));
   waiting Unmarked [Stop Ended] [0%N] [] Clear;
   waiting Unmarked [Update 0 (Const 1) (Const 1) r0; goto 0] [0%N] [] Clear].  (* an update that changes nothing *)
Proof. now vm_compute. Qed.
