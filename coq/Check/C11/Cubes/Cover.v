(** Cover for cubes over views: a region is normalised, and then cut by unit propagation.

    As a region only shrinks, a demand that it meets stays met and is dropped, and so
    is a candidate that it no longer touches. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph.
From Sracert.Check.Data Require Import Prelude Maps Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Cover.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Patterns.
From Sracert.Check.C11.Accesses Require Import Accesses.
Import ListNotations.
Local Open Scope lazy_bool_scope.

Definition latest_key (x : handle) : positive := xI (binary x).

Fixpoint visits (x : handle) (l : chain set) : bool :=
  match l with Then o later => same (spot_handle o) x ||| visits x later | _ => false end.

Fixpoint ends_behind (s : shadow) (l : chain set) : bool :=
  match l with Done => false | Behind s' => shadow_eqb s' s | Then _ later => ends_behind s later end.

(** [past] matters only if the location is read again. *)
Definition skips (o : view_option set) (later : chain set) : bool := past o &&& visits (spot_handle o) later.

(** * Normalising *)

Section Normalise.
  Variable stale : positive -> set * set.  (* by a location's code *)

  (** [ended] has the locations whose latest message the list has already read. *)
  Fixpoint tighten (s : store set) (ended : list handle) (l : chain set) : store set * chain set :=
    match l with
    | Then o later =>
        let x := spot_handle o in
        let latest := if skips o later then Nothing else as_latest o in
        let possible := if any (same x) ended then (Nothing, Nothing) else stale (binary x) in
        let (gap, closed) := (inter (as_gap o) (fst possible), inter (as_closed o) (snd possible)) in
        let ends := is_nothing gap &&& is_nothing closed in
        let (s, tight) :=
          if ends then tighten (narrow s [(latest_key x, latest)]) (x :: ended) later else tighten s ended later in
        let latest := if ends then Everything else latest in
        (s, Then (ViewOption x latest gap closed (acquiring o) (skips o later) (written_by o)) tight)
    | _ => (s, l)
    end.

  Fixpoint normalise (s : store set) (ls : lists) : view_region :=
    match ls with
    | [] => ViewRegion s []
    | (h, l) :: ls =>
        let (s, l) := tighten s [] l in
        let (s, ls) := normalise s ls in ViewRegion s ((h, l) :: ls)
    end.
End Normalise.

Fixpoint unreadable (s : store set) (l : chain set) : bool :=
  match l with
  | Then o later =>
      (is_nothing (as_gap o) &&& is_nothing (as_closed o) &&&
       disjoint (as_latest o) (set_at s (latest_key (spot_handle o)))) |||
      unreadable s later
  | _ => false
  end.

Definition is_void (d : view_region) : bool :=
  some_set_empty (known_sets d) ||| any (fun entry => unreadable (known_sets d) (snd entry)) (known_lists d).

(** * Comparing lists *)

(** The view of [a] is always at least that of [b]. *)
Definition above (a b : holder) : bool :=
  match a, b with Acq t, Cur u | Acq t, Rel u | Cur t, Rel u => t =? u | _, _ => holder_eqb a b end.

Definition is_anyone (who : author) : bool := match who with Anyone => true | _ => false end.

Section Compare.
  Variable s : store set.

  (** The latest message satisfies [o], whichever of the latest values it holds. *)
  Definition takes_latest (o : view_option set) : bool :=
    is_anyone (written_by o) &&& subset (set_at s (latest_key (spot_handle o))) (as_latest o).

  (** [l] without the options at its end that the latest message satisfies. The view may be past it at [beyond]. *)
  Fixpoint trimmed (beyond : list handle) (l : chain set) : chain set :=
    match l with
    | Then o later =>
        let x := spot_handle o in
        let later := trimmed (if past o &&& negb (is_nothing (as_latest o)) then x :: beyond else beyond) later in
        if is_done later &&& takes_latest o &&& negb (any (same x) beyond) then Done else Then o later
    | _ => l
    end.

  Definition entails (had wanted : view_option set) : bool :=
    same (spot_handle had) (spot_handle wanted) &&&
    subset (as_gap had) (as_gap wanted) &&& subset (as_closed had) (as_closed wanted) &&&
    narrower (written_by had) (written_by wanted) &&&
    (subset (as_latest had) (as_latest wanted) |||
     subset (inter (as_latest had) (set_at s (latest_key (spot_handle had)))) (as_latest wanted)).

  (** Neighbours may share an option, unless the first of them skips its message. *)
  Fixpoint lies_in (wanted : chain set) : chain set -> bool :=
    match wanted with
    | Done => fun _ => true
    | Behind shadow => ends_behind shadow
    | Then w wanted =>
        fix seek had :=
          match had with
          | Then o later =>
              if entails o w &&& (acquiring o ||| negb (acquiring w) ||| is_done wanted) then
                if skips w wanted then (if past o then lies_in wanted later else seek later) else lies_in wanted had
              else seek later
          | _ => false
          end
    end.

  Definition follows (h : holder) (wanted : chain set) (entry : holder * chain set) : bool :=
    let (u, had) := entry in
    above u h &&& match wanted with Then o _ => bears u (spot_handle o) had | _ => true end &&& lies_in wanted had.

  (** Drops what is met from the front, up to the first list that sticks out. *)
  Fixpoint unmet (had wanted : lists) : lists :=
    match wanted with
    | [] => []
    | (h, l) :: later =>
        let l := trimmed [] l in
        if is_done l ||| any (follows h l) had then unmet had later else (h, l) :: later
    end.
End Compare.

(** * Cuts *)

Fixpoint without (w : view_option set) (l : chain set) : chain set :=
  match l with
  | Then o later =>
      Then (if same (spot_handle o) (spot_handle w)
            then ViewOption (spot_handle o) (minus (as_latest o) (as_latest w)) (minus (as_gap o) (as_gap w))
                            (minus (as_closed o) (as_closed w)) (acquiring o) (past o) (written_by o)
            else o) (without w later)
  | _ => l
  end.

(** Holder [h] can read nothing that [w] accepts. *)
Definition cut_reads (d : view_region) (h : holder) (w : view_option set) : view_region :=
  ViewRegion (cut_set (known_sets d) (latest_key (spot_handle w)) (as_latest w))
    (map (fun '(u, l) => (u, if above u h &&& bears u (spot_handle w) l then without w l else l)) (known_lists d)).

Inductive outcome :=
| Within
| Outside
| Cuts (d : view_region)       (* the candidate has cut, and can do no more *)
| Waits (g : view_pattern).    (* what is left of the candidate *)

Definition compare_lists (d : view_region) (wanted : lists) : outcome :=
  match unmet (known_sets d) (known_lists d) wanted with
  | [] => Within
  | (h, Then w Done) as first :: later =>
      if is_anyone (written_by w) then
        match unmet (known_sets d) (known_lists d) later with
        | [] => let d := cut_reads d h w in if is_void d then Within else Cuts d
        | later => Waits (ViewPattern [] (first :: later))
        end
      else Waits (ViewPattern [] (first :: later))
  | wanted => Waits (ViewPattern [] wanted)
  end.

Definition compare_with (d : view_region) (g : view_pattern) : outcome :=
  let s := known_sets d in
  match unmet_sets s (wanted_sets g) with
  | [] => compare_lists d (wanted_lists g)
  | first :: later =>
      if disjoint (set_at s (fst first)) (snd first) then Outside else
      match unmet_sets s later with
      | [] =>
          match unmet s (known_lists d) (wanted_lists g) with
          | [] => Cuts (ViewRegion (cut_set s (fst first) (snd first)) (known_lists d))
          | wanted => Waits (ViewPattern [first] wanted)
          end
      | later => if touches s later then Waits (ViewPattern (first :: later) (wanted_lists g)) else Outside
      end
  end.

(** * Going round *)

(** One round. [None] if [d] is covered; else what is left of it, whether that is less, and the candidates that wait. *)
Fixpoint round (d : view_region) (changed : bool) (waiting gs : list view_pattern) :
    option (view_region * bool * list view_pattern) :=
  match gs with
  | [] => Some (d, changed, waiting)
  | g :: gs =>
      match compare_with d g with
      | Within => None
      | Outside => round d changed waiting gs
      | Cuts d => round d true waiting gs
      | Waits g => round d changed (g :: waiting) gs
      end
  end.

(** A round that cuts uses up a candidate, so the candidates serve as fuel. *)
Fixpoint propagate (fuel : list view_pattern) (d : view_region) (gs : list view_pattern) : bool :=
  is_void d |||
  match fuel with
  | [] => false
  | _ :: fuel =>
      match round d false [] gs with
      | None => true
      | Some (d, changed, waiting) => changed &&& propagate fuel d (rev_append waiting [])
      end
  end.

Definition view_cover (stale : positive -> set * set) (gs : list view_pattern) (d : view_region) : bool :=
  propagate gs (normalise stale (known_sets d) (known_lists d)) gs.
