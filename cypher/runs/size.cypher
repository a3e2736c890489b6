// How large the graph is, from Neo4j's own counters, so that the answer is instant.
RETURN COUNT { (:Company) } AS firms, COUNT { (:Bond) } AS bonds, COUNT { (:Statement) } AS statements,
       COUNT { ()-[]->() } - COUNT { ()-[:SCORED]->() } AS relationships
