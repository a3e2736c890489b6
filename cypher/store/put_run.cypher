// Record a training run, dropping the scores of an earlier write-back of the same run.
MERGE (r:CreditGraph {uid: 'Run:' + $run.id})
SET r:Run, r += $run
WITH r
MATCH (r)-[earlier:SCORED]->()
DELETE earlier
