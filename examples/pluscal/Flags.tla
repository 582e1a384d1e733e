----------------------------- MODULE Flags -----------------------------
\* Each process raises its flag, and enters only if the other's is down. That is safe under SC, but under
\* release/acquire both can read a stale flag. With Fenced = TRUE, an RMW of one shared location prevents it.
EXTENDS Naturals

CONSTANT Fenced

(* --algorithm Flags
variables flag = [p \in 1..2 |-> "down"], fence = 0;

process P \in 1..2
begin
  raise: flag[self] := "up";
  order: if Fenced then fence := 1 - fence end if;
  look:  if flag[3 - self] = "down" then
  cs:      skip
         end if;
  lower: flag[self] := "down";
         goto raise
end process
end algorithm *)
\* BEGIN TRANSLATION
\* END TRANSLATION

Exclusion == ~(pc[1] = "cs" /\ pc[2] = "cs")
========================================================================
