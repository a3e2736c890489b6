// Whether the node $uid has a vector, and whether the graph has any issuer. No row if there is no such node.
MATCH (n:CreditGraph {uid: $uid})
RETURN n.embedding_run IS NOT NULL AS embedded, EXISTS { (:Issuer:CreditGraph) } AS issuers
