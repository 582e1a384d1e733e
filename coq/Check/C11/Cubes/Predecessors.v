(** The predecessors of a cube. They hold every state with a step into it, and some more.

    Each group of edges is turned into a rule once, so that the work for each cube is
    only what depends on the cube. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph C11.
From Sracert.Check.Data Require Import Prelude Maps Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Cover Predecessors.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Patterns Cover.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Rules *)

Inductive view_effect := Stays | Fences (o : order) | Moves (a : move) (places : list place) (ticking : shadow).

Definition keeps (T : view_tables) (h : holder) : bool :=
  match h with Cur _ => true | _ => any (holder_eqb h) (kept T) end.

Section Rules.
  Variables (T : view_tables) (t : tid).

  Definition only_value (x : loc) : N -> set := single (layout (size_of (value_sizes T) x)).

  Definition port (x : loc) (wanted : option holder) : option holder :=
    match wanted with Some h => if keeps T (Later x) &&& keeps T h then wanted else None | None => None end.

  Definition entry_holder (o : order) : option holder :=
    if is_seq_cst o then Some (Seq t) else if is_atomic o then Some (Pending t) else None.

  (** To name the writer helps only if two threads can be it. *)
  Definition suspects_of (x : loc) (v : N) : list author :=
    let writers := possible_writers (unordered T) x v in
    match filter (fun who => match who with Thread _ => true | _ => false end) writers with
    | _ :: _ :: _ => writers
    | _ => [Anyone]
    end.

  Definition places_of (a : move) : list place :=
    if interleaved T ||| negb (is_atomic (strength a)) then [AtEnd]
    else if stores a then [AtEnd; Inside]
    else match exit_port a with Some _ => [AtEnd; Inside] | None => [Anywhere] end.

  Definition moves (x : loc) (o : order) (loads stores : bool) (old : set) (new : N) : view_effect :=
    let a := Move t (handle_of x) o loads stores old new (port x (exit t o))
                  (if stores then port x (entry_holder o) else None) (delay (fun _ => suspects_of x new)) in
    Moves a (places_of a) (x, role_of t stores o).

  Definition effect_of (op : operation N) : view_effect :=
    match op with
    | Silent => Stays
    | Fencing o => Fences o
    | Loading x v o => moves x o true false (only_value x v) v
    | Storing x v o => moves x o false true Everything v
    | Updating x old new o => moves x o true true (only_value x old) new
    end.

  Definition view_rule_of (states : array unit) (g : view_group) : fan * view_effect :=
    (fan_of states (map (fun '(s, s') => (single states s, s')) (snd g)), effect_of (fst g)).
End Rules.

Definition view_rules_of (T : view_tables) : list (tid * list (fan * view_effect)) :=
  map (fun '(t, groups) => (t, map (view_rule_of T t (layout (size_of (state_sizes T) t))) groups))
      (numbered (view_automata T)).

(** The values that a gap of [x] can hold, and those that a closed message can. *)
Definition stale_values (T : view_tables) (x : loc) : set * set :=
  let (ops, only) := (flat_map (map fst) (view_automata T), only_value T x) in
  let closes op := match op with Updating y old _ _ => if y =? x then only old else Nothing | _ => Nothing end in
  (if any (fun op => match op with Storing y _ _ => y =? x | _ => false end) ops then Everything else Nothing,
   unions (map closes ops)).

(** * Fences and ticks *)

Fixpoint last_shadow (l : chain set) : option shadow :=
  match l with Done => None | Behind s => Some s | Then _ later => last_shadow later end.

Fixpoint options_only (l : chain set) : chain set :=
  match l with Then o later => Then o (options_only later) | _ => Done end.

(** The holder whose view a fence of [t] copies to [h], if it is not seq_cst. *)
Definition copied_from (t : tid) (o : order) (h : holder) : holder :=
  let h := if is_release o &&& holder_eqb h (Rel t) then Cur t else h in
  if is_acquire o &&& holder_eqb h (Cur t) then Acq t else h.

Definition before_seq_cst_fence (T : view_tables) (t : tid) (h : holder) (l : chain set) : lists :=
  if holder_eqb h (Acq t) then [(h, l); (Global, l)]
  else if holder_eqb h Global then [(h, l); (Acq t, options_only l)]
  else if any (holder_eqb h) [Seq t; Pending t; Passed t] &&& keeps T (Passed t) then [(Seq t, l); (Pending t, l)]
  else [(h, l)].

Definition before_fence (T : view_tables) (t : tid) (o : order) : lists -> lists :=
  flat_map (fun '(h, l) => let h := copied_from t o h in
                           if is_seq_cst o then before_seq_cst_fence T t h l else [(h, l)]).

(** A tick of [s] is a plain write, and [l] is behind on another shadow of its location, which is then not due. *)
Definition superseded (s : shadow) (l : chain set) : bool :=
  match last_shadow l with Some s' => negb (shadow_eqb s' s) &&& shadow_eqb (fst s', PlainWrite) s | None => false end.

(** [None] if the holder cannot have the list after [t] ticks [s]. *)
Definition before_tick (t : tid) (s : shadow) (entry : holder * chain set) : option (holder * chain set) :=
  let (h, l) := entry in
  if ends_behind s l then (if holder_eqb h (Cur t) ||| holder_eqb h (Acq t) then None else Some (h, options_only l))
  else Some entry.

(** * Steps *)

Definition kept_only (T : view_tables) : lists -> lists := filter (fun entry => keeps T (fst entry)).

Definition before_move (T : view_tables) (a : move) (ticking : shadow) (c : view_region) (p : place) :
  list view_region :=
  let (s, k) := (known_sets c, latest_key (target_handle a)) in
  if is_end p &&& negb (has (set_at s k) (new_value a)) then [] else
  let s := if is_end p then replace s k (old_values a) else s in
  flat_map (fun ls => match all_some (before_tick (mover a) ticking) (kept_only T ls) with
                      | Some ls => [ViewRegion s ls]
                      | None => []
                      end)
           (before_access a p (known_lists c)).

(** The memory before a step of [t]; the sets of threads stay as they are. *)
Definition before (T : view_tables) (t : tid) (e : view_effect) (c : view_region) : list view_region :=
  match e with
  | Stays => [c]
  | Fences o => [ViewRegion (known_sets c) (kept_only T (before_fence T t o (known_lists c)))]
  | Moves a places ticking =>
      if any (fun entry => superseded ticking (snd entry)) (known_lists c) then []
      else flat_map (before_move T a ticking c) places
  end.

(** Any other step only moves views on, so it cannot bring a memory into [c]. *)
Definition disturbs (e : view_effect) (c : view_region) : bool :=
  match e with
  | Moves a _ ticking =>
      let x := target_handle a in
      (stores a &&& negb (is_everything (set_at (known_sets c) (latest_key x)))) |||
      any (fun '(h, l) => (stores a &&& (holder_eqb h (Newest (unary x)) ||| visits x l)) ||| ends_behind ticking l)
        (known_lists c)
  | _ => false
  end.

(** The sources from which a rule can enter [c], whose set for the thread is [own]. *)
Definition view_entries (c : view_region) (own : set) (edges : fan) (e : view_effect) : set :=
  if disturbs e c then sources edges own else if is_everything own then Nothing else minus (sources edges own) own.

(** Each predecessor of [c] by the thread passes [test]. *)
Definition all_predecessors (T : view_tables) (test : view_region -> bool) (c : view_region)
    (thread : tid * list (fan * view_effect)) : bool :=
  let (t, rules) := thread in
  let k := xO (code t) in
  let own := set_at (known_sets c) k in
  all (fun '(edges, e) =>
         let from := view_entries c own edges e in
         is_nothing from |||
         all test (before T t e (ViewRegion (replace (known_sets c) k from) (known_lists c)))) rules.
