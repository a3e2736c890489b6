// Record a training run, and say whether all its $scores are on record already. A part of them is dropped.
MERGE (r:CreditGraph {uid: 'Run:' + $run.id})
SET r:Run, r += $run
WITH r, COUNT { (r)-[:SCORED]->() } = $scores AS recorded
CALL (r, recorded) {
  WITH r WHERE NOT recorded
  MATCH (r)-[earlier:SCORED]->()
  DELETE earlier
}
RETURN recorded
