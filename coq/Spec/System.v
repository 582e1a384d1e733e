(** Threads as transition systems, and the graphs that they generate. *)

From Coq Require Import List.
From Sracert.Spec Require Import Graph.
Import ListNotations.

(** A move is silent ([None]) or carries a label. *)
Record system := {
  local : Type;
  begins : (tid -> local) -> values -> Prop;
  moves : tid -> local -> option label -> local -> Prop
}.

Inductive path (sys : system) (t : tid) : local sys -> list label -> local sys -> Prop :=
| path_nil s : path sys t s [] s
| path_silent s ls s' s'' :
    path sys t s ls s' -> moves sys t s' None s'' -> path sys t s ls s''
| path_label s ls s' l s'' :
    path sys t s ls s' -> moves sys t s' (Some l) s'' -> path sys t s (ls ++ [l]) s''.

(** From some beginning, graph [g] takes each thread [t] to [q t]. *)
Definition execution (sys : system) (g : graph) (q : tid -> local sys) : Prop :=
  exists q0, begins sys q0 (initial g) /\ forall t, path sys t (q0 t) (trace g t) (q t).

(** A thread is about to store to a location whose last write it has not seen. *)
Definition write_race (sys : system) (g : graph) (q : tid -> local sys) : Prop :=
  exists t x v s', moves sys t (q t) (Some (W x v)) s' /\ behind g t x.

(** The same, for any access to one of the [plain] locations. *)
Definition data_race (sys : system) (plain : list loc) (g : graph) (q : tid -> local sys) : Prop :=
  exists t l s', moves sys t (q t) (Some l) s' /\ In (location l) plain /\ behind g t (location l).
