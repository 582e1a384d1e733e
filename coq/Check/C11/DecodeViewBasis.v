(** Reads a view basis from bytes. *)

From Coq Require Import List BinNat.
From Sracert.Check.Data Require Import Handles.
From Sracert.Check.Tables Require Import Edges.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax.
From Sracert.Check.C11 Require Import ViewBasis.
From Sracert.Check Require Import Decode.
From Sracert.Check Require Export DecodeBasis.

Local Open Scope N_scope.

Definition a_flag : reader bool := via N.odd number.

(** [Global] and [PlainWrite] have an owner too, which is passed over. *)
Definition a_holder : reader holder :=
  via (fun tag =>
         match tag with
         | 0 => Cur | 1 => Acq | 2 => Rel | 3 => fun _ => Global
         | 4 => Seq | 5 => Pending | 6 => Passed | 7 => Later | _ => Newest
         end) number <*> count.

Definition a_role : reader role :=
  via (fun tag => match tag with 0 => fun _ => PlainWrite | 1 => PlainRead | 2 => AtomicWrite | _ => AtomicRead end)
      number <*> count.

Definition a_view_option : reader (view_option N) :=
  via ViewOption (via handle_of count) <*> number <*> number <*> number <*> a_flag <*> a_flag <*> an_author.

Definition a_shadow : reader shadow := both count a_role.

Definition a_chain : reader (chain N) :=
  via (fun options last => fold_right Then last options) (many a_view_option) <*>
  bind a_flag (fun behind => if behind then via Behind a_shadow else just Done).

Definition a_view_cube : reader view_cube :=
  let sets := many (both count number) in via ViewCube sets <*> sets <*> many (both a_holder a_chain).

Definition a_view_basis : reader view_basis :=
  via ViewBasis (via Listing (runs (many a_value)) <*> runs (many a_snapshot) <*> many an_update) <*>
  some_renamings <*> some_origins <*>
  many a_holder <*> a_flag <*> many a_view_cube <*> many a_tree <*> a_tree <*> many some_needs.
