(** The lists that holders had before an access, given those that they have after it.

    The access is undone in two stages: first what it did to the seq_cst order, and
    then the read or write itself. Each stage gives alternatives, of which one holds. *)

From Coq Require Import List NArith Arith Bool.
From Sracert.Spec Require Import Graph C11.
From Sracert.Check.Data Require Import Prelude Sets Handles.
From Sracert.Check.Cubes Require Import Syntax Cover.
From Sracert.Theory.C11 Require Import Machine.
From Sracert.Check.C11.Cubes Require Import Syntax Patterns.
Import ListNotations.
Local Open Scope lazy_bool_scope.

(** * Lists *)

Definition first_spot (l : chain set) : option loc := match l with Then o _ => Some (spot o) | _ => None end.

(** The holder's own entry at [x] bears on its list. *)
Definition bears (h : holder) (x : handle) (l : chain set) : bool :=
  if tracks_seq_cst h then match l with Then o _ => same (spot_handle o) x | _ => false end else true.

Definition is_done (l : chain set) : bool := match l with Done => true | _ => false end.

Definition give (to : option holder) (l : chain set) : lists := match to with Some h => [(h, l)] | None => [] end.

Definition is_port (port : option holder) (h : holder) : bool :=
  match port with Some p => holder_eqb h p | None => false end.

(** * Accesses *)

Record move := Move {
  mover : tid;
  target_handle : handle;
  strength : order;
  loads : bool;
  stores : bool;
  old_values : set;            (* what its anchor may hold *)
  new_value : N;               (* what it writes, or else reads *)
  exit_port : option holder;   (* its [exit], if that is tracked *)
  entry_port : option holder;  (* the holder that [entering] joins when it writes, if that is tracked *)
  suspects : delayed (list author)  (* between them they allow the writer of what it loads *)
}.

Notation target a := (unary (target_handle a)).

(** Where the anchor lies among the messages of its location. *)
Inductive place := AtEnd | Inside | Anywhere.

Definition is_end (p : place) : bool := match p with AtEnd => true | _ => false end.

(** Which option of a list is the first to read the new message, among those on its location. *)
Inductive reader := NoOption | FirstOption | LaterOption.

(** One way for a list to be read after a write. *)
Record way := Way {
  read_by : reader;
  replaced : chain set;  (* with the anchor in the place of the new message *)
  rest : chain set;      (* without the options that read the new message *)
  tail : chain set       (* the part of [rest] after the first of those that acquires *)
}.

(** A list of the mover's [Cur] that starts by reading the anchor: whether it acquires, and what follows. *)
Definition head := (bool * chain set)%type.

Section Move.
  Variables (a : move) (p : place).

  Definition takes_view : bool := loads a &&& is_atomic (strength a).
  Definition inserts : bool := stores a &&& negb (is_end p).

  Definition anchor_option (acquiring past : bool) (who : author) : view_option set :=
    let old := old_values a in
    match p with
    | AtEnd => ViewOption (target_handle a) old Nothing Nothing acquiring past who
    | Inside => ViewOption (target_handle a) Nothing old (if stores a then Nothing else old) acquiring past who
    | Anywhere => ViewOption (target_handle a) old old old acquiring past who
    end.

  (** * The ways to read a list after a write *)

  Definition takes_new (o : view_option set) : bool :=
    has (if is_end p then as_latest o else as_gap o) (new_value a) &&& narrower (Thread (mover a)) (written_by o).

  Definition untouched (l : chain set) : way := Way NoOption l l Done.

  Definition passing (o : view_option set) (w : way) : way :=
    Way (read_by w) (Then o (replaced w)) (Then o (rest w)) (tail w).

  (** The ways in which [o] reads the new message, and what follows it is read in way [w]. *)
  Definition taking (o : view_option set) (w : way) : list way :=
    let again := match read_by w with NoOption => false | _ => true end in
    if past o &&& again then [] else
    [Way FirstOption (Then (anchor_option (takes_view &&& acquiring o) (inserts &&& negb again) Anyone) (replaced w))
         (rest w) (if acquiring o then rest w else tail w)].

  (** For a view that is at the new message or beyond. *)
  Fixpoint ways_from_new (l : chain set) : list way :=
    match l with
    | Then o later =>
        if same (spot_handle o) (target_handle a) then
          (if is_end p then [] else [untouched l]) ++
          (if takes_new o then flat_map (taking o) (ways_from_new later) else [])
        else map (passing o) (ways_from_new later)
    | _ => [untouched l]
    end.

  (** An option that reads an old message of the written location, as it was before the write. *)
  Definition aged (next : reader) (o : view_option set) : view_option set :=
    let anchors := inter (if loads a then as_closed o else as_gap o) (old_values a) in
    ViewOption (spot_handle o)
      (if is_end p then anchors else match next with NoOption => as_latest o | _ => Nothing end)
      (if negb (is_end p) &&& loads a then union (as_gap o) anchors else as_gap o)
      (as_closed o) (acquiring o) (match next with FirstOption => false | _ => past o end) (written_by o).

  Definition ageing (o : view_option set) (w : way) : way :=
    Way (match read_by w with NoOption => NoOption | _ => LaterOption end)
        (Then (aged (read_by w) o) (replaced w)) Done (tail w).

  (** For any view. Nothing is claimed of the [rest] of these. *)
  Fixpoint ways (l : chain set) : list way :=
    match l with
    | Then o later =>
        if same (spot_handle o) (target_handle a) then
          map (ageing o) (ways later) ++ (if takes_new o then flat_map (taking o) (ways_from_new later) else [])
        else map (passing o) (ways later)
    | _ => [untouched l]
    end.

  (** * Undoing the read or write, for one list *)

  (** [l] is a list of [h], and of the holder whose view [h] joined. *)
  Definition with_joined (h : holder) (l : chain set) : lists :=
    (h, l) ::
    if is_end p then
      if is_port (entry_port a) h then [(Later (target a), l)]
      else if is_port (exit_port a) h &&& is_seq_cst (strength a) &&& negb (stores a) then [(Newest (target a), l)]
      else []
    else [].

  Definition own_head (h : holder) (l : chain set) : list head :=
    if holder_eqb h (Cur (mover a)) then [(takes_view &&& is_acquire (strength a), l)]
    else if holder_eqb h (Acq (mover a)) then [(takes_view, l)] else [].

  Definition before_read (h : holder) (l : chain set) : lists * list head :=
    (if holder_eqb h (Cur (mover a)) then [] else with_joined h l, own_head h l).

  (** What the view that the new message carries could read, its source could after the anchor. *)
  Definition from_source (l : chain set) : lists * list head :=
    if is_done l then ([], [])
    else if is_release (strength a) then ([], [(takes_view, l)])
    else if is_atomic (strength a) then ([(Rel (mover a), Then (anchor_option takes_view inserts Anyone) l)], [])
    else ([], []).

  Definition combine_parts (b c : lists * list head) : lists * list head := (fst b ++ fst c, snd b ++ snd c).

  Definition carried_along (h : holder) (l : chain set) : bool :=
    (holder_eqb h (Cur (mover a)) ||| holder_eqb h (Acq (mover a)) ||| is_port (entry_port a) h) &&&
    bears h (target_handle a) l.

  Definition from_anchor (h : holder) (l : chain set) : lists * list head :=
    (if holder_eqb h (Seq (mover a)) &&& inserts then [(h, Then (anchor_option false inserts Anyone) l)] else [],
     own_head h l).

  Definition before_write (h : holder) (l : chain set) : list (lists * list head) :=
    let common w := combine_parts (with_joined h (replaced w), []) (from_source (tail w)) in
    if carried_along h l then map (fun w => combine_parts (common w) (from_anchor h (rest w))) (ways_from_new l)
    else map common (ways l).

  (** * And for all lists *)

  Fixpoint before_each (ls : lists) : list (lists * list head) :=
    match ls with
    | [] => [([], [])]
    | (h, l) :: ls =>
        let others := before_each ls in
        flat_map (fun part => map (combine_parts part) others)
          (if stores a then before_write h l else [before_read h l])
    end.

  (** Two heads must agree on the message that was loaded, which they mostly do if they agree on its writer. *)
  Definition writers_for (heads : list head) : list author :=
    match heads with
    | _ :: _ :: _ => if negb (stores a) &&& negb (is_end p) &&& any fst heads then force (suspects a) else [Anyone]
    | _ => [Anyone]
    end.

  (** The heads go to the mover, and to the holders that are [anchored]: at the anchor or before it. *)
  Definition with_heads (anchored : list holder) (part : lists * list head) : list lists :=
    let heads := match snd part with [] => [(false, Done)] | heads => heads end in
    map (fun who =>
           flat_map (fun '(acquiring, l) =>
                       let l := Then (anchor_option acquiring inserts who) l in
                       map (fun h => (h, l)) (Cur (mover a) :: anchored)) heads ++ fst part)
        (writers_for heads).

  (** * Undoing what the access did to the seq_cst order *)

  Definition before_leaving (entry : holder * chain set) : lists :=
    let (h, l) := entry in
    if holder_eqb h (Newest (target a)) &&& stores a &&& is_end p
    then (if is_seq_cst (strength a) then give (exit_port a) l else [])
    else entry :: if holder_eqb h (Later (target a)) then give (exit_port a) l else [].

  (** The holders with a list that may have been past the access, each once. *)
  Fixpoint rivals (ls : lists) : list holder :=
    match ls with
    | [] => []
    | (h, _) :: ls =>
        let others := rivals ls in
        if tracks_seq_cst h &&& negb (any (holder_eqb h) (Later (target a) :: others) ||| is_port (exit_port a) h)
        then h :: others else others
    end.

  (** Each rival was anchored, or else has joined the view of [exit]. *)
  Fixpoint overtakings (exit : holder) (ls : lists) (hs : list holder) : list (lists * list holder) :=
    match hs with
    | [] => [([], [exit])]
    | h :: hs =>
        let joined := flat_map (fun '(u, l) => if holder_eqb u h then [(exit, l)] else []) ls in
        flat_map (fun '(more, anchored) => [(more, h :: anchored); (joined ++ more, anchored)]) (overtakings exit ls hs)
    end.

  Definition order_cases (ls : lists) : list (lists * list holder) :=
    match exit_port a with
    | Some exit => if is_end p then [([], [])] else overtakings exit ls (rivals ls)
    | None => [([], [])]
    end.

  Definition before_access (ls : lists) : list lists :=
    let stayed := flat_map before_leaving ls in
    flat_map (fun '(more, anchored) => flat_map (with_heads anchored) (before_each (more ++ stayed))) (order_cases ls).
End Move.
