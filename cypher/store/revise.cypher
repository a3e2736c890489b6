// Record that the facts are changing. From then on an older release, which would misread the sources, refuses them.
MERGE (s:CreditGraph {uid: 'Store:store'})
ON CREATE SET s:Store, s.revision = 0
SET s.format = $format, s.revision = s.revision + 1
