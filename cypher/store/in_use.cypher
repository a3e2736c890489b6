// The labels and relationship types that something has.
CALL db.labels() YIELD label RETURN label AS name
UNION ALL
CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType AS name
