---- MODULE M ----
\* One step computes with the variables. The invariant computes the same with constants.
EXTENDS Integers, Sequences, FiniteSets
Xs == -1..1
Ss == {{}, {1}, {0, 2}}
Qs == {<<>>, <<2, 0>>}
As == {[i \in 1..2 |-> i], [i \in 1..2 |-> 0]}
Rs == {[f |-> 0, g |-> 1], [f |-> 2, g |-> -1]}
RECURSIVE Size(_)
Size(set) == IF set = {} THEN 0 ELSE 1 + Size(set \ {CHOOSE e \in set : TRUE})
Test(x, y, s, q, a, r) == $TEST
Number(x, y, s, q, a, r) == $NUMBER
Result(x, y, s, q, a, r) == $RESULT
(* --algorithm Differential {
  variables X \in Xs, Y \in 0..1, S \in Ss, Q \in Qs, A \in As, R \in Rs,
            first = <<X, Y, S, Q, A, R>>, out, done = FALSE, late = FALSE;
  process (P = 1) {
    p1: if (Test(X, Y, S, Q, A, R)) X := Number(X, Y, S, Q, A, R) % 2;
        out := Result(X, Y, S, Q, A, R);
    p2: done := TRUE;
    p3: late := TRUE
  }
  \* No run gets to o3, but it makes the variables shared, and perhaps X a counter.
  process (Other = 2) {
    o1: await late;
    o2: if (done) goto Done;
    o3: X := $DISTURB; Y := Y; S := S; Q := Q; A := A
  }
} *)
Inv == pc[1] = "p2" =>
  \A x \in Xs, y \in 0..1, s \in Ss, q \in Qs, a \in As, r \in Rs : first = <<x, y, s, q, a, r>> =>
    LET new == IF Test(x, y, s, q, a, r) THEN Number(x, y, s, q, a, r) % 2 ELSE x
    IN X = new /\ out = Result(new, y, s, q, a, r)
====
