// Neo4j's own number for each uid, in order; -1 where there is no such node.
UNWIND $uids AS uid
OPTIONAL MATCH (n:CreditGraph {uid: uid})
RETURN collect(coalesce(id(n), -1)) AS numbers
