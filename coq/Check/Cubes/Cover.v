(** Cover, by unit propagation.

    The checker holds a cube in two forms. The cube to be covered is a [region],
    which finds any component's set quickly. A candidate is a [pattern], which
    lists what it demands. As a region only shrinks, a demand that it meets stays
    met and is dropped, and so is a candidate that it no longer touches. *)

From Coq Require Import List NArith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets Unary.
From Sracert.Check.Cubes Require Import Syntax.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Cubes, as the checker holds them *)

(** Thread [t] has the key [(code t)~0], and location [x] the key [(code x)~1]. *)
Definition code : nat -> positive := to_binary.
Definition decode : positive -> nat := to_unary.

(** An option, with the code of its location. *)
Inductive probe :=
| AtLast (x : positive)
| Among (x : positive) (values : set) (stale : bool) (who : author).

Definition probed (o : probe) : positive := match o with AtLast x | Among x _ _ _ => x end.

Definition potentials := list (tid * list probe).
Definition demands := list (positive * set).

Record pattern := Pattern { pattern_sets : demands; pattern_lists : potentials }.
Record region := Region { region_sets : store set; region_lists : potentials }.

Definition set_at : store set -> positive -> set := get_pos Everything.
Definition replace : store set -> positive -> set -> store set := put_pos Everything.

Fixpoint narrow (s : store set) (ds : demands) : store set :=
  match ds with [] => s | (k, b) :: ds => narrow (replace s k (inter (set_at s k) b)) ds end.

Definition region_of (g : pattern) : region := Region (narrow Blank (pattern_sets g)) (pattern_lists g).

(** A thread or location past the end of the tables has the one entry 0. *)
Definition size_of (counts : list nat) (i : nat) : nat := nth i counts 1.

Definition probe_of (T : tables) (o : opt) : probe :=
  match o with
  | Last x => AtLast (code x)
  | Read x values stale who => Among (code x) (set_of (size_of (value_counts T) x) values) stale who
  end.

Definition pattern_of (T : tables) (c : cube) : pattern :=
  Pattern
    (map (fun '(t, s) => (xO (code t), set_of (size_of (state_counts T) t) s)) (cube_at c) ++
     map (fun '(x, s) => (xI (code x), set_of (size_of (value_counts T) x) s)) (cube_latest c))
    (map (fun '(t, l) => (t, map (probe_of T) l)) (cube_lists c)).

Fixpoint some_set_empty (s : store set) : bool :=
  match s with
  | Blank => false
  | Node zero here one => is_nothing here ||| some_set_empty zero ||| some_set_empty one
  end.

Definition hopeless (o : probe) : bool := match o with Among _ Nothing false _ => true | _ => false end.

Definition is_empty (d : region) : bool :=
  some_set_empty (region_sets d) ||| any (fun '(_, l) => any hopeless l) (region_lists d).

(** * Comparing lists *)

(** Whoever [strict] allows, [lax] does too. *)
Definition narrower (strict lax : author) : bool :=
  match lax, strict with
  | Anyone, _ | Initial, Initial => true
  | Thread t, Thread u => Nat.eqb t u
  | _, _ => false
  end.

(** The last message satisfies [p], whichever of the latest values it holds. *)
Definition given (s : store set) (p : probe) : bool :=
  match p with
  | AtLast _ => true
  | Among x values _ Anyone => subset (set_at s (xI x)) values
  | Among _ _ _ _ => false
  end.

Definition implies (s : store set) (o p : probe) : bool :=
  match o, p with
  | AtLast x, _ => Pos.eqb x (probed p) &&& given s p
  | Among x values stale who, Among y values' stale' who' =>
      Pos.eqb x y &&& narrower who who' &&& subset values values' &&&
      (if stale then stale' ||| is_everything values' else true)
  | Among _ _ _ _, AtLast _ => false
  end.

(** [l] without the given options at its end. *)
Fixpoint trim (s : store set) (l : list probe) : list probe :=
  match l with
  | [] => []
  | p :: l => match trim s l with [] => if given s p then [] else [p] | l => p :: l end
  end.

Fixpoint embeds (s : store set) (wanted : list probe) : list probe -> bool :=
  match wanted with
  | [] => fun _ => true
  | p :: wanted =>
      fix seek had :=
        match had with
        | [] => false
        | o :: later => if implies s o p then embeds s wanted had else seek later
        end
  end.

Fixpoint embeds_somewhere (s : store set) (t : tid) (wanted : list probe) (ls : potentials) : bool :=
  match ls with
  | [] => false
  | (u, had) :: ls => (Nat.eqb t u &&& embeds s wanted had) ||| embeds_somewhere s t wanted ls
  end.

(** * Where a region sticks out

    Each of these drops what is met from the front, up to the first place that sticks out. *)

Fixpoint unmet_sets (s : store set) (ds : demands) : demands :=
  match ds with
  | [] => []
  | (k, b) :: later => if subset (set_at s k) b then unmet_sets s later else ds
  end.

Fixpoint unmet_lists (s : store set) (had wanted : potentials) : potentials :=
  match wanted with
  | [] => []
  | (t, l) :: later =>
      match trim s l with
      | [] => unmet_lists s had later
      | l => if embeds_somewhere s t l had then unmet_lists s had later else (t, l) :: later
      end
  end.

(** * Cuts *)

Definition cut_option (x : positive) (values : set) (stale : bool) (o : probe) : probe :=
  match o with
  | Among y values' stale' who =>
      if Pos.eqb x y then Among y (minus values' values) (stale' &&& negb stale) who else o
  | AtLast _ => o
  end.

Definition cut_set (s : store set) (k : positive) (b : set) : store set :=
  replace s k (minus (set_at s k) b).

(** Thread [t] cannot read [values] at [x]. *)
Definition cut_list (d : region) (t : tid) (x : positive) (values : set) (stale : bool) : region :=
  Region (cut_set (region_sets d) (xI x) values)
    (map (fun '(u, l) => (u, if Nat.eqb t u then map (cut_option x values stale) l else l)) (region_lists d)).

Inductive verdict :=
| Covered
| Apart
| Shrunk (d : region)     (* the candidate has cut, and can do no more *)
| Pending (g : pattern).  (* what is left of the candidate *)

Definition examine_lists (d : region) (wanted : potentials) : verdict :=
  let (s, had) := d in
  match unmet_lists s had wanted with
  | [] => Covered
  | (t, [Among x values stale Anyone]) as first :: later =>
      match unmet_lists s had later with
      | [] => let d := cut_list d t x values stale in if is_empty d then Covered else Shrunk d
      | later => Pending (Pattern [] (first :: later))
      end
  | wanted => Pending (Pattern [] wanted)
  end.

Definition examine (d : region) (g : pattern) : verdict :=
  let (s, had) := d in
  let (ds, wanted) := g in
  match unmet_sets s ds with
  | [] => examine_lists d wanted
  | (k, b) as first :: later =>
      if disjoint (set_at s k) b then Apart else
      match unmet_sets s later with
      | [] =>
          match unmet_lists s had wanted with
          | [] => Shrunk (Region (cut_set s k b) had)
          | wanted => Pending (Pattern [first] wanted)
          end
      | ((k', b') :: _) as later =>
          if disjoint (set_at s k') b' then Apart else Pending (Pattern (first :: later) wanted)
      end
  end.

(** * Going round *)

Fixpoint sweep (again : region -> list pattern -> bool)
    (d : region) (changed : bool) (kept gs : list pattern) : bool :=
  match gs with
  | [] => if changed then again d (rev_append kept []) else is_empty d
  | g :: gs =>
      match examine d g with
      | Covered => true
      | Apart => sweep again d changed kept gs
      | Shrunk d => sweep again d true kept gs
      | Pending g => sweep again d changed (g :: kept) gs
      end
  end.

(** A round that changes anything uses up a candidate, so the candidates serve as fuel. *)
Fixpoint rounds (fuel : list pattern) (d : region) (gs : list pattern) : bool :=
  match fuel with [] => is_empty d | _ :: fuel => sweep (rounds fuel) d false [] gs end.

Definition cover (gs : list pattern) (d : region) : bool := rounds gs d gs.

(** * Sharing work among regions that lie in one hull *)

Fixpoint touches (s : store set) (ds : demands) : bool :=
  match ds with [] => true | (k, b) :: ds => if disjoint (set_at s k) b then false else touches s ds end.

Fixpoint unmet_only (s : store set) (ds : demands) : demands :=
  match ds with
  | [] => []
  | (k, b) as first :: ds => if subset (set_at s k) b then unmet_only s ds else first :: unmet_only s ds
  end.

Fixpoint to_front (k : positive) (ds : demands) : demands :=
  match ds with
  | [] => []
  | first :: later =>
      if Pos.eqb (fst first) k then ds else
      match to_front k later with [] => ds | found :: others => found :: first :: others end
  end.

(** What is left of the patterns inside [hull]. The demand on [k] goes first, as the likeliest to fail. *)
Fixpoint focus (hull : store set) (k : positive) (gs : list pattern) : list pattern :=
  match gs with
  | [] => []
  | Pattern ds wanted :: gs =>
      if touches hull ds then Pattern (to_front k (unmet_only hull ds)) wanted :: focus hull k gs
      else focus hull k gs
  end.
