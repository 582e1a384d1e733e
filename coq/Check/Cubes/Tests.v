(** Small bases that the checker accepts, each beside changes that it must reject.

    Soundness is proved, but a checker that rejected everything would be sound
    too, and some rules of the format are not needed for soundness. *)

From Coq Require Import List NArith Bool.
From Sracert.Check.Cubes Require Import Syntax Checker.
Import ListNotations.

Definition accepts (T : tables) (rs : list renaming) (basis : list (cube * list need)) : bool :=
  check_global T rs (map fst basis) && check_slice (prepare T rs (map fst basis)) 0 (map snd basis).

Definition set (entries : list N) : mask := fold_left N.setbit entries 0%N.
Definition load (x : nat) (v s s' : N) : group := Group [Access x (Some v) None] [(s, s')].
Definition store (x : nat) (v s s' : N) : group := Group [Access x None (Some v)] [(s, s')].
Definition swap (x : nat) (v w s s' : N) : group := Group [Access x (Some v) (Some w)] [(s, s')].
Definition value (x : nat) (v : N) : opt := Read x (set [v]) false Anyone.
Definition stands (t : nat) (s : N) : nat * mask := (t, set [s]).
Definition holds (x : nat) (v : N) : nat * mask := (x, set [v]).

(** * Message passing *)

Definition passing (weak : bool) (first second : nat) : tables :=
  Tables weak [3; 3] [2; 2] [[store first 1 0 1; store second 1 1 2]; [load 1 1 0 1; load 0 0 1 2]]
         [([0; 0], [0; 0])]%N [Cube [] [] []].

Definition passing_basis (last_need : need) : list (cube * list need) :=
  [(Cube [stands 1 2] [] [], [Need 1]);
   (Cube [stands 1 1] [] [(1, [value 0 0])], [Need 2]);
   (Cube [] [] [(1, [value 1 1; value 0 0])], [last_need]);
   (Cube [stands 0 1] [] [(0, [value 0 0])], [])].

Example passing_accepted : accepts (passing true 0 1) [] (passing_basis (Need 3)) = true.
Proof. now vm_compute. Qed.

Example passing_rejected :
  [accepts (passing true 1 0) [] (passing_basis (Need 3));     (* the flag is raised first *)
   accepts (passing false 0 1) [] (passing_basis (Need 3));    (* lists under SC *)
   accepts (passing true 0 1) [] (passing_basis (Need 0));     (* the wrong cube *)
   accepts (passing true 0 1) [] (passing_basis (Need 7));     (* no such cube *)
   accepts (passing true 0 1) [] (passing_basis (Renamed 3 0)) (* no such renaming *)
  ] = repeat false 5.
Proof. now vm_compute. Qed.

Definition allowed_alone (c : cube) : bool := check_global (passing true 0 1) [] [c].

Example starts_and_names :
  map allowed_alone
    [Cube [] [] [(1, [value 0 1])];
     Cube [] [] [(1, [Read 0 0%N true Anyone])];
     Cube [] [] [(1, [Read 0 (set [0%N]) false (Thread 0)])]] = repeat true 3 /\
  map allowed_alone
    [Cube [stands 0 0] [holds 1 0] [];
     Cube [] [] [(1, [Last 1; Read 0 (set [0%N]) false Initial])];
     Cube [stands 0 1] [] [(1, [])];
     Cube [stands 2 1] [] [];
     Cube [] [holds 2 1] [];
     Cube [] [] [(2, [value 0 1])];
     Cube [] [] [(1, [value 2 1])];
     Cube [] [] [(1, [Read 0 (set [0%N]) false (Thread 2)])]] = repeat false 8.
Proof. now vm_compute. Qed.

(** * Cuts *)

Definition covers (gs : list cube) (d : cube) : bool :=
  covered (prepare (passing true 0 1) [] gs) (map (fun i => Need (N.of_nat i)) (seq 0 (length gs))) d.

Example cuts_take_several_rounds :
  let gs := [Cube [stands 0 0] [holds 0 0] []; Cube [stands 0 1] [holds 0 0] []; Cube [stands 0 2] [] []] in
  covers (gs ++ [Cube [] [] [(1, [value 0 1])]]) (Cube [] [] []) = true /\ covers gs (Cube [] [] []) = false.
Proof. now vm_compute. Qed.

Example a_cut_narrows_only_its_own_thread :
  let gs := [Cube [] [] [(1, [value 0 0; value 1 1])]; Cube [] [] [(1, [value 0 1])]] in
  let wide := [Read 0 (set [0; 1]%N) false Anyone; value 1 1] in
  covers gs (Cube [] [] [(1, wide)]) = true /\ covers gs (Cube [] [] [(0, wide)]) = false.
Proof. now vm_compute. Qed.

Example bits_past_the_end_are_ignored : covers [] (Cube [stands 0 3] [] []) = true.
Proof. now vm_compute. Qed.

(** * A lock, with its symmetry *)

Definition locker : list group := [swap 0 0 1 0 1; store 0 0 1 0].

Definition lock (weak : bool) (other : list group) (start : list N) (boxes : list cube) : tables :=
  Tables weak [2; 2] [2] [locker; other] [(start, [0%N])] boxes.

Definition exchange (image : nat) (states values : list N) : renaming :=
  Renaming [(1, states); (image, states)] [(0, values)].

Definition lock_basis : list (cube * list need) :=
  [(Cube [stands 0 1; stands 1 1] [] [], [Need 1; Renamed 1 0]); (Cube [stands 0 1] [holds 0 0] [], [Need 0])].

Example lock_accepted :
  map (fun weak => accepts (lock weak locker [0; 0]%N [Cube [] [] []]) [exchange 0 [0; 1] [0; 1]]%N lock_basis)
      [true; false] = [true; true].
Proof. now vm_compute. Qed.

Example renamings_rejected :
  let usual := lock true locker [0; 0]%N [] in
  let good := exchange 0 [0; 1]%N [0; 1]%N in
  map (fun '(T, r) => check_global T [r] [])
    [(usual, exchange 1 [0; 1]%N [0; 1]%N);                           (* two threads with one image *)
     (usual, exchange 0 [0; 0]%N [0; 1]%N);                           (* two states with one image *)
     (usual, exchange 0 [0; 1; 2]%N [0; 1]%N);                        (* too many states *)
     (usual, exchange 0 [0; 1]%N [1; 0]%N);                           (* labels change *)
     (lock true (load 0 1 0 0 :: locker) [0; 0]%N [], good);          (* an edge has no image *)
     (lock true locker [0; 1]%N [], good);                            (* a start has no image *)
     (lock false locker [0; 0]%N [Cube [] [holds 0 0] []], good)      (* there is a constraint *)
    ] = repeat false 7.
Proof. now vm_compute. Qed.

Example steps_start_in_a_box :
  map (fun boxes => accepts (lock false locker [0; 0]%N boxes) [] [(Cube [stands 0 1] [] [], [])])
      [[Cube [] [holds 0 1] []]; [Cube [] [holds 0 1] []; Cube [] [holds 0 0] []]] = [true; false].
Proof. now vm_compute. Qed.
