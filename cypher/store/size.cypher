// About how large our part of the graph is. Neo4j keeps each of these counts, so nothing is scanned.
WITH COUNT { (:CreditGraph) } AS nodes, COUNT { (:Company) } AS companies
RETURN CASE WHEN companies < nodes THEN companies ELSE nodes END AS firms,
       COUNT { (:CreditGraph)-[:REPORTED]->() } AS statements,
       COUNT { (:CreditGraph)-[]->() } - COUNT { (:CreditGraph)-[:SCORED]->() } AS relationships
