// Record that the facts are changing.
MERGE (s:CreditGraph {uid: 'Store:store'})
ON CREATE SET s:Store, s.format = $format, s.revision = 0
SET s.revision = s.revision + 1
