// How large our part of the graph is, so that a job too large for memory can be refused before it starts.
RETURN COUNT { (:Company:CreditGraph) } AS firms,
       COUNT { (:Bond:CreditGraph) } AS bonds,
       COUNT { (:Statement:CreditGraph) } AS statements,
       COUNT { (:CreditGraph)-[]->() } - COUNT { (:CreditGraph)-[:SCORED]->() } AS relationships
