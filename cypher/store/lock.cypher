// Take the writers' lock. Neo4j holds it until the transaction ends or its client dies, so it cannot go stale.
MERGE (n:CreditGraph {uid: 'Lock:lock'})
SET n:Lock, n.taken = true
