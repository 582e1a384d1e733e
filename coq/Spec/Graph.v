(** Execution graphs, and the axioms of RA and SRA.

    After Lahav and Boker, "Decidable Verification under a Causally Consistent
    Shared Memory" (PLDI 2020), with optional initial writes added. *)

From Coq Require Import List ZArith Relations.
Import ListNotations.

Definition tid := nat.
Definition loc := nat.
Definition value := Z.

(** A value for each location, or [None] where nothing has been written. *)
Definition values := loc -> option value.

Inductive label :=
| R (x : loc) (v : value)
| W (x : loc) (v : value)
| RMW (x : loc) (old new : value).

Definition location (l : label) : loc :=
  match l with R x _ | W x _ | RMW x _ _ => x end.

(** The initial write of [x], or the [i]th labelled step of thread [t]. *)
Inductive event :=
| Init (x : loc)
| Event (t : tid) (i : nat).

Record graph := {
  initial : values;
  traces : list (list label);  (* each thread's labels, in program order *)
  source : event -> event;     (* the write that a read takes its value from *)
  rank : event -> nat          (* a write's place in the modification order *)
}.

Definition trace (g : graph) (t : tid) : list label := nth t (traces g) [].

Definition label_of (g : graph) (e : event) : option label :=
  match e with
  | Init x => option_map (W x) (initial g x)
  | Event t i => nth_error (trace g t) i
  end.

Definition occurs (g : graph) (e : event) : Prop := label_of g e <> None.

Definition reads (g : graph) (e : event) (x : loc) (v : value) : Prop :=
  label_of g e = Some (R x v) \/ exists new, label_of g e = Some (RMW x v new).

Definition writes (g : graph) (e : event) (x : loc) (v : value) : Prop :=
  label_of g e = Some (W x v) \/ exists old, label_of g e = Some (RMW x old v).

(** * Relations *)

Definition seq (r s : relation event) : relation event :=
  fun a c => exists b, r a b /\ s b c.
Definition either (r s : relation event) : relation event := fun a b => r a b \/ s a b.
Definition inverse (r : relation event) : relation event := fun a b => r b a.
Definition plus (r : relation event) : relation event := clos_trans event r.
Definition irreflexive (r : relation event) : Prop := forall a, ~ r a a.
Infix ";;" := seq (at level 45, right associativity).

(** Program order. Initial writes come before every other event. *)
Definition po (g : graph) : relation event := fun a b =>
  occurs g a /\ occurs g b /\
  match a, b with
  | Init _, Event _ _ => True
  | Event t i, Event u j => t = u /\ i < j
  | _, Init _ => False
  end.

(** Reads-from. *)
Definition rf (g : graph) : relation event := fun w r =>
  (exists x v, reads g r x v) /\ source g r = w.

(** Modification order. *)
Definition mo (g : graph) : relation event := fun a b =>
  exists x u v, writes g a x u /\ writes g b x v /\ rank g a < rank g b.

(** Happens-before. *)
Definition hb (g : graph) : relation event := plus (either (po g) (rf g)).

(** * Consistency *)

(** [rf] gives each read a write of its location and value, and [mo] orders
    each location's writes totally. *)
Definition well_formed (g : graph) : Prop :=
  (forall r x v, reads g r x v -> writes g (source g r) x v) /\
  (forall a b x u v, writes g a x u -> writes g b x v -> rank g a = rank g b -> a = b).

(** A thread never reads a write that it knows to be overwritten. *)
Definition read_coherent (g : graph) : Prop := irreflexive (mo g ;; hb g ;; inverse (rf g)).

(** No write comes between an update and the write that it reads. *)
Definition atomic (g : graph) : Prop := irreflexive (mo g ;; mo g ;; inverse (rf g)).

Definition sra_consistent (g : graph) : Prop :=
  well_formed g /\ irreflexive (plus (either (hb g) (mo g))) /\ read_coherent g /\ atomic g.

Definition ra_consistent (g : graph) : Prop :=
  well_formed g /\ irreflexive (hb g) /\ irreflexive (mo g ;; hb g) /\ read_coherent g /\ atomic g.

(** * What a graph says of memory *)

Definition last_write (g : graph) (w : event) (x : loc) (v : value) : Prop :=
  writes g w x v /\ forall w', ~ mo g w w'.

(** [mem] holds each location's [mo]-latest value. *)
Definition latest (g : graph) (mem : values) : Prop :=
  forall x v, mem x = Some v <-> exists w, last_write g w x v.

(** [w] is initial, or [t]'s own, or happens before an event of [t]. *)
Definition seen (g : graph) (t : tid) (w : event) : Prop :=
  (exists x, w = Init x) \/ exists i, w = Event t i \/ hb g w (Event t i).

(** Thread [t] has not seen the last write of [x]. *)
Definition behind (g : graph) (t : tid) (x : loc) : Prop :=
  exists w v, last_write g w x v /\ ~ seen g t w.
