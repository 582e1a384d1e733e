(** The predecessors of a cube, and the check that its candidates cover them.

    Each group of edges is turned into a [rule] once, so that the work for each
    cube is only what depends on the cube. *)

From Coq Require Import List NArith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets.
From Sracert.Check.Cubes Require Import Syntax Cover.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Rules *)

(** What a label does to lists. *)
Inductive kind :=
| Leaves
| Loads (x : positive) (value : set) (writers : delayed (list author))
| Stores (x : positive) (v : N)
| Updates (x : positive) (v : N).

Record rule := Rule {
  rule_edges : fan;
  rule_writes : list (positive * N);  (* by key *)
  rule_reads : demands;               (* on the latest values before the step *)
  rule_kind : kind
}.

Definition writes_value (x : loc) (v : N) (a : access) : bool :=
  match value_written a with Some w => N.eqb w v &&& Nat.eqb (accessed a) x | None => false end.

Definition possible_writers (T : tables) (x : loc) (v : N) : list author :=
  (if any (fun '(_, values) => N.eqb (nth x values 0%N) v) (table_starts T) then [Initial] else []) ++
  flat_map (fun '(t, groups) =>
              if any (fun g => any (writes_value x v) (group_action g)) groups then [Thread t] else [])
           (numbered (automata T)).

Section Rules.
  Variables (T : tables) (only : loc -> N -> set).

  Definition kind_of (a : action) : kind :=
    match weak T, a with
    | true, [Access x (Some v) None] => Loads (code x) (only x v) (delay (fun _ => possible_writers T x v))
    | true, [Access x None (Some v)] => Stores (code x) v
    | true, [Access x (Some _) (Some v)] => Updates (code x) v
    | _, _ => Leaves
    end.

  Definition writes_of (a : action) : list (positive * N) :=
    flat_map (fun '(Access x _ w) => match w with Some v => [(xI (code x), v)] | None => [] end) a.

  (** Under SRA only an update must read the latest value. *)
  Definition reads_of (a : action) : demands :=
    flat_map (fun '(Access x r w) =>
                match r, w, weak T with
                | None, _, _ | _, None, true => []
                | Some v, _, _ => [(xI (code x), only x v)]
                end) a.

  Definition rule_of (states : array unit) (g : group) : rule :=
    let (a, edges) := g in
    Rule (fan_of states (map (fun '(s, s') => (single states s, s')) edges))
         (writes_of a) (reads_of a) (kind_of a).
End Rules.

Definition rules_of (T : tables) : list (tid * list rule) :=
  let laid_out := map layout (value_counts T) in
  let only x := single (nth x laid_out (Cell tt)) in
  map (fun '(t, groups) => (t, map (rule_of T only (layout (size_of (state_counts T) t))) groups))
      (numbered (automata T)).

(** * Lists before a step *)

Definition in_front (t : tid) (o : probe) (ls : potentials) : potentials :=
  map (fun '(u, l) => (u, if Nat.eqb t u then o :: l else l)) ls.

Definition before_load (t : tid) (x : positive) (value : set) (writers : delayed (list author))
    (ls : potentials) : list potentials :=
  match filter (fun '(u, _) => Nat.eqb t u) ls with
  | [] => [(t, [Among x value false Anyone]) :: ls]
  | [_] => [in_front t (Among x value false Anyone) ls]
  | _ => map (fun who => in_front t (Among x value false who) ls) (force writers)
  end.

Section Store.
  Variables (t : tid) (x : positive) (v : N).

  Definition elsewhere (o : probe) : bool := negb (Pos.eqb (probed o) x).

  Definition takes_new (o : probe) : bool :=
    match o with AtLast _ => true | Among _ values _ who => has values v &&& narrower (Thread t) who end.

  (** An option in the old part of a list, as it was before the write. *)
  Definition aged (o : probe) : probe :=
    match o with
    | Among y _ true who => if Pos.eqb y x then Among y Everything false who else o
    | _ => o
    end.

  Definition may_be_old (own : bool) (o : probe) : bool :=
    elsewhere o ||| match o with AtLast _ => false | Among _ _ _ _ => negb own end.

  (** For each way to split [l], what its thread and what the writer had. *)
  Fixpoint splits (own : bool) (l : list probe) : list (list probe * list probe) :=
    match l with
    | [] => [([], [])]
    | o :: later =>
        (if negb (elsewhere o) &&& all (fun p => elsewhere p ||| takes_new p) l
         then let rest := filter elsewhere l in [(rest, rest)] else []) ++
        (if may_be_old own o then map (fun '(had, rest) => (aged o :: had, rest)) (splits own later) else [])
    end.

  Definition add_list (u : tid) (l : list probe) (ls : potentials) : potentials :=
    match l with [] => ls | _ => (u, l) :: ls end.

  Fixpoint before_store (ls : potentials) : list potentials :=
    match ls with
    | [] => [[]]
    | (u, l) :: ls =>
        let others := before_store ls in
        flat_map (fun '(had, rest) => map (fun ls => add_list u had (add_list t rest ls)) others)
                 (splits (Nat.eqb u t) l)
    end.
End Store.

Definition lists_before (t : tid) (k : kind) (ls : potentials) : list potentials :=
  match k with
  | Leaves => [ls]
  | Loads x value writers => before_load t x value writers ls
  | Stores x v => before_store t x v ls
  | Updates x v => map (in_front t (AtLast x)) (before_store t x v ls)
  end.

(** * Sets before a step *)

Fixpoint free (s : store set) (writes : list (positive * N)) : store set :=
  match writes with
  | [] => s
  | (k, _) :: writes => free (if is_everything (set_at s k) then s else replace s k Everything) writes
  end.

Definition mentions (c : region) (k : positive) : bool :=
  negb (is_everything (set_at (region_sets c) k)) |||
  any (fun '(_, l) => any (fun o => Pos.eqb (xI (probed o)) k) l) (region_lists c).

(** The sources from which [r] can enter [c], whose set for the thread is [own].
    A step that starts in [own] and writes nothing that [c] mentions starts in [c]. *)
Definition entries (c : region) (own : set) (r : rule) : set :=
  if all (fun '(k, v) => has (set_at (region_sets c) k) v) (rule_writes r) then
    if any (fun '(k, _) => mentions c k) (rule_writes r) then sources (rule_edges r) own
    else if is_everything own then Nothing else minus (sources (rule_edges r) own) own
  else Nothing.

Fixpoint entering (c : region) (own : set) (rules : list rule) : list (set * rule) :=
  match rules with
  | [] => []
  | r :: rules =>
      match entries c own r with
      | Nothing => entering c own rules
      | from => (from, r) :: entering c own rules
      end
  end.

(** * Stores that a cube cannot tell apart

    A location with many values has as many stores. Most differ only in their sources, and one try covers them all. *)

Definition taken_alike (t : tid) (x : positive) (v w : N) : list probe -> bool :=
  all (fun o => elsewhere x o ||| eqb (takes_new t v o) (takes_new t w o)).

Definition stores_alike (t : tid) (ls : potentials) (a b : rule) : bool :=
  match a, b with
  | Rule _ [(j, _)] [] (Stores x v), Rule _ [(k, _)] [] (Stores y w) =>
      Pos.eqb j k &&& Pos.eqb x y &&& all (fun '(_, l) => taken_alike t x v w l) ls
  | _, _ => false
  end.

(** Neighbouring steps, with all their sources and a rule that each is like. *)
Record bunch := Bunch { bunch_sources : set; bunch_rule : rule; bunch_steps : list (set * rule) }.

Fixpoint bunches (alike : rule -> rule -> bool) (steps : list (set * rule)) : list bunch :=
  match steps with
  | [] => []
  | (from, r) as step :: steps =>
      match bunches alike steps with
      | [] => [Bunch from r [step]]
      | (Bunch sources like others :: later) as found =>
          if alike r like then Bunch (union from sources) like (step :: others) :: later
          else Bunch from r [step] :: found
      end
  end.

Definition check_bunch (test : set * rule -> bool) (b : bunch) : bool :=
  let (sources, like, steps) := b in
  match steps with [step] => test step | _ => test (sources, like) ||| all test steps end.

(** * Covering the predecessors *)

Definition cover_in_box (gs : list pattern) (d : region) (box : pattern) : bool :=
  if touches (region_sets d) (pattern_sets box)
  then cover gs (Region (narrow (region_sets d) (pattern_sets box)) (region_lists d)) else true.

(** If a region is covered, so is each part of it, and one try may save many. *)
Definition cover_in_boxes (boxes gs : list pattern) (d : region) : bool :=
  match boxes with _ :: _ :: _ => cover gs d | _ => false end ||| all (cover_in_box gs d) boxes.

Definition check_rule (boxes gs : list pattern) (c : region) (t : tid) (k : positive) (step : set * rule) : bool :=
  let (from, r) := step in
  let s := replace (free (region_sets c) (rule_writes r)) k from in
  if touches s (rule_reads r) then
    let s := narrow s (rule_reads r) in
    all (fun ls => cover_in_boxes boxes gs (Region s ls)) (lists_before t (rule_kind r) (region_lists c))
  else true.

(** Sets that hold the predecessors by all of [steps]. *)
Definition hull_of (c : region) (k : positive) (steps : list (set * rule)) : store set :=
  replace (free (region_sets c) (flat_map (fun '(_, r) => rule_writes r) steps)) k (unions (map fst steps)).

Definition check_thread (boxes gs : list pattern) (c : region) (thread : tid * list rule) : bool :=
  let (t, rules) := thread in
  let k := xO (code t) in
  match entering c (set_at (region_sets c) k) rules with
  | [] => true
  | steps =>
      let hull := hull_of c k steps in
      all (check_bunch (check_rule (focus hull k boxes) (focus hull k gs) c t k))
          (bunches (stores_alike t (region_lists c)) steps)
  end.
