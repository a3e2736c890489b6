// Make these $labels, $types and $properties known beforehand. Each one's first use would be a commit of Neo4j's own
// that declares nothing, and so would empty the cache.
CALL () { UNWIND $labels AS name CALL db.createLabel(name) }
CALL () { UNWIND $types AS name CALL db.createRelationshipType(name) }
CALL () { UNWIND $properties AS name CALL db.createProperty(name) }
