// The positions that files give from one of the $days, with Neo4j's own numbers for them and their ends.
MATCH ()-[r:HOLDS]->()
WHERE r.known_from IN $days AND r.source IS NOT NULL
RETURN collect(id(r)) AS number, collect(id(startNode(r))) AS head, collect(id(endNode(r))) AS tail,
  collect(toString(r.known_from)) AS known_from
