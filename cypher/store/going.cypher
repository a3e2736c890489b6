// By label and relationship type, Neo4j's own numbers for all that would go with these nodes.
UNWIND $uids AS uid
MATCH (n:CreditGraph {uid: uid})
UNWIND [label IN labels(n) | [label, id(n)]] + [(n)-[r]-() | [type(r), id(r)]] AS going
RETURN going[0] AS name, collect(going[1]) AS numbers
