// Delete relationships by Neo4j's own numbers.
UNWIND $numbers AS number
MATCH ()-[r]->() WHERE id(r) = number
DELETE r
