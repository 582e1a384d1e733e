---- MODULE Library ----
\* The commonest operators of the TLA+ community modules, for a model that extends one which is not beside it.

\* Functions
Range(f) == {f[x] : x \in DOMAIN f}
Restrict(f, S) == [x \in S |-> f[x]]
IsInjective(f) == \A x, y \in DOMAIN f : x # y => f[x] # f[y]

\* FiniteSetsExt
Max(S) == CHOOSE most \in S : \A x \in S : x <= most
Min(S) == CHOOSE least \in S : \A x \in S : least <= x
Quantify(S, P(_)) == Cardinality({x \in S : P(x)})

\* SequencesExt
ToSet(s) == {s[i] : i \in 1..Len(s)}
Contains(s, e) == e \in {s[i] : i \in 1..Len(s)}
Cons(e, s) == <<e>> \o s
Last(s) == s[Len(s)]
Front(s) == SubSeq(s, 1, Len(s) - 1)
Reverse(s) == [i \in 1..Len(s) |-> s[Len(s) + 1 - i]]
Remove(s, e) == SelectSeq(s, LAMBDA x : x # e)
RemoveAt(s, i) == SubSeq(s, 1, i - 1) \o SubSeq(s, i + 1, Len(s))
IsPrefix(s, t) == Len(s) <= Len(t) /\ \A i \in 1..Len(s) : s[i] = t[i]

\* Bitwise
x & y == IF x = 0 \/ y = 0 THEN 0 ELSE (x % 2) * (y % 2) + 2 * ((x \div 2) & (y \div 2))
x | y == x + y - (x & y)
x ^^ y == x + y - 2 * (x & y)
shiftR(n, places) == n \div (2 ^ places)
====
