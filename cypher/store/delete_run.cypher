// Delete a run and its scores.
MATCH (r:CreditGraph {uid: 'Run:' + $id})
DETACH DELETE r
