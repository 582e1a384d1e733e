(** The witness checker: it runs the program one instruction a step, as the
    witness directs, and sees that the last state is bad. *)

From Coq Require Import List BinInt BinNat Bool.
From Sracert.Spec Require Import Graph Program Reachable.
From Sracert.Check.Data Require Import Prelude Maps.
From Sracert.Check.Threads Require Import Eval Step.
From Sracert.Check.Witness Require Import Memory Hang.

Local Open Scope lazy_bool_scope.
Local Open Scope N_scope.

Record witness := Witness {
  witness_start : N;
  witness_steps : list (N * N);  (* a thread, and the stamp or target that it takes *)
  witness_spins : list (N * list snapshot)
}.

Record machine := Machine {
  moved : trie snapshot;  (* the threads that have taken a step *)
  shared : memory;
  stretch : option (tid * N)  (* who is inside an atomic stretch, and how many instructions it has run *)
}.

Section Run.
  Variables (m : model) (p : program) (c : compiled) (st : start).

  Definition state_of (run : machine) (t : tid) : snapshot :=
    match get (moved run) (N.of_nat t) with Some k => k | None => start_snapshot st t end.

  Definition observed (run : machine) (o : observable) : Z :=
    match o with
    | Pc t => Z.of_N (snap_pc (state_of run t))
    | Reg t r => get_reg (snap_regs (state_of run t)) r
    | Latest x => match latest_values (shared run) x with Some v => v | None => 0%Z end
    | Written x => match latest_values (shared run) x with Some _ => 1%Z | None => 0%Z end
    end.

  Definition satisfies (run : machine) (e : expr observable) : bool :=
    match eval64 (lookup_tries c) (observed run) e with Some 0%Z | None => false | Some _ => true end.

  (** The state of [t], and the memory, after an instruction with effect [e]. *)
  Definition perform (mem : memory) (t : tid) (e : effect) (n : N) : option (snapshot * memory) :=
    match e with
    | Silent k => if n =? 0 then Some (k, mem) else None
    | Choice ks => option_map (fun k => (k, mem)) (get (index ks) n)
    | Storing x v k => option_map (pair k) (write m mem t (view_of mem t) x v n)
    | Reading x receive =>
        match read m mem t x n with
        | Some (old, now) =>
            match receive old with
            | Loaded k => Some (k, with_view mem t now)
            | Updated new k => option_map (pair k) (write m mem t now x new (N.succ n))
            | GuardFault | ValueFault => None
            end
        | None => None
        end
    | Blocked | Faulted => None
    end.

  Definition may_move (run : machine) (t : tid) : bool :=
    match stretch run, m with
    | Some (owner, _), _ => Nat.eqb t owner
    | None, SC => satisfies run (constraint p)
    | None, _ => true
    end.

  Definition take_step (run : machine) (t : tid) (n : N) : option machine :=
    if may_move run t then
      match perform (shared run) t (effect_at c t (state_of run t)) n with
      | Some (k, mem) =>
          let taken := match stretch run with Some (_, taken) => N.succ taken | None => 1 end in
          let go_on stretch := Some (Machine (enter (moved run) t k) mem stretch) in
          if is_inside m c t k then if taken <? stretch_steps then go_on (Some (t, taken)) else None else go_on None
      | None => None
      end
    else None.

  Fixpoint take_steps (run : machine) (steps : list (N * N)) : option machine :=
    match steps with
    | nil => Some run
    | (t, n) :: steps => match take_step run (N.to_nat t) n with Some run => take_steps run steps | None => None end
    end.

  Variable bad : property.

  Definition shows_race (run : machine) (t : tid) : bool :=
    any (fun x => entry 0 (view_of (shared run) t) x <? top (shared run) x) (race_site bad c t (state_of run t)).

  Definition shows_violation (run : machine) spins : bool :=
    any (satisfies run) (clauses bad) |||
    hangs bad &&& shows_hang m p bad c spins (state_of run) (latest_values (shared run)).

  Definition ends_bad (run : machine) spins : bool :=
    match stretch run, m with
    | Some _, _ => false
    | None, SC => shows_violation run spins
    | None, _ => any (shows_race run) (List.seq 0 (length (threads p))) ||| shows_violation run spins
    end.
End Run.

Definition first_machine (st : start) : machine := Machine Blank (fresh (start_memory st)) None.

Definition check_witness (m : model) (p : program) (bad : property) (w : witness) : bool :=
  match get (index (starts p)) (witness_start w) with
  | Some st =>
      let c := compile p in
      match take_steps m p c st (first_machine st) (witness_steps w) with
      | Some run => ends_bad m p c st bad run (witness_spins w)
      | None => false
      end
  | None => false
  end.
