(** The finite tables that a view basis speaks of, and its cubes.

    Thread states and values are indices into tables. Masks, authors, renamings and
    needs are those of a basis under SRA. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph C11.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.Data Require Import Handles.
From Sracert.Check.Cubes Require Import Syntax.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Tables *)

(** The edges of one thread with one label, each as its source and target. *)
Definition view_group := (operation N * list (N * N))%type.

Record view_tables := ViewTables {
  interleaved : bool;
  kept : list holder;                      (* besides every [Cur] *)
  state_sizes : list nat;                  (* the size of each thread's table *)
  value_sizes : list nat;                  (* the size of each location's table *)
  view_automata : list (list view_group);  (* for each thread, one group for each label *)
  view_starts : list (list N * list N)     (* each thread's state, and each location's value *)
}.

Definition action_of (op : operation N) : Syntax.action :=
  match op with
  | Silent | Fencing _ => []
  | Loading x v _ => [Syntax.Access x (Some v) None]
  | Storing x v _ => [Syntax.Access x None (Some v)]
  | Updating x old new _ => [Syntax.Access x (Some old) (Some new)]
  end.

(** The tables without their orders, for the checks that do not depend on the model. *)
Definition unordered (T : view_tables) : tables :=
  Tables true (state_sizes T) (value_sizes T)
         (map (map (fun g : view_group => Group (action_of (fst g)) (snd g))) (view_automata T)) (view_starts T) [].

Definition holder_eqb (a b : holder) : bool :=
  match a, b with
  | Global, Global => true
  | Cur t, Cur u | Acq t, Acq u | Rel t, Rel u | Seq t, Seq u | Pending t, Pending u | Passed t, Passed u
  | Later t, Later u | Newest t, Newest u => t =? u
  | _, _ => false
  end.

Definition role_eqb (a b : role) : bool :=
  match a, b with
  | PlainWrite, PlainWrite => true
  | PlainRead t, PlainRead u | AtomicWrite t, AtomicWrite u | AtomicRead t, AtomicRead u => t =? u
  | _, _ => false
  end.

Definition shadow_eqb (a b : shadow) : bool := role_eqb (snd a) (snd b) &&& (fst a =? fst b).

(** * Cubes

    Options are generic in their sets of values, which are masks in a certificate and tries in the checker. *)

(** An option: one read of a list. It has a set of values for each kind of message. *)
Record view_option (S : Type) := ViewOption {
  spot_handle : handle;
  as_latest : S;
  as_gap : S;
  as_closed : S;
  acquiring : bool;  (* it joins the view that the message carries *)
  past : bool;       (* it leaves the view just after the message *)
  written_by : author
}.
Arguments ViewOption {S}.
Arguments spot_handle {S}.
Arguments as_latest {S}.
Arguments as_gap {S}.
Arguments as_closed {S}.
Arguments acquiring {S}.
Arguments past {S}.
Arguments written_by {S}.

(** Its location. *)
Notation spot o := (unary (spot_handle o)).

(** A list without its holder: options, and then perhaps a shadow on which the view is still behind. *)
Inductive chain (S : Type) := Done | Behind (s : shadow) | Then (o : view_option S) (later : chain S).
Arguments Done {S}.
Arguments Behind {S}.
Arguments Then {S}.

(** A conjunction. A thread or location that is named twice lies in both sets. *)
Record view_cube := ViewCube {
  view_at : list (tid * mask);
  view_latest : list (loc * mask);
  view_lists : list (holder * chain mask)
}.
