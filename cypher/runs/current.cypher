// The runs whose results are on the nodes now, with the node label and the property that each wrote.
// A write-back replaces a property on a whole label at once, so one node speaks for all.
MATCH (run:Run:CreditGraph)
CALL (run) { MATCH (run)-[scored:SCORED]->(n) RETURN n, keys(scored) AS properties LIMIT 1 }
UNWIND properties AS property
WITH run, n, property WHERE n[property + '_run'] = run.id
RETURN split(n.uid, ':')[0] AS label, property, run.id AS run
UNION
WITH EXISTS { (:Run:CreditGraph {task: 'link-prediction'}) } AS embedded WHERE embedded
CALL () {
  MATCH (n:Company:CreditGraph) WHERE n.embedding_run IS NOT NULL RETURN n LIMIT 1
  UNION ALL
  MATCH (n:Entity:CreditGraph) WHERE n.embedding_run IS NOT NULL RETURN n LIMIT 1
}
RETURN split(n.uid, ':')[0] AS label, 'embedding' AS property, n.embedding_run AS run
