// Make the $names known as names of properties. Each new one is a commit of Neo4j's own, which changes no fact.
// They are counted among the declared commits.
MATCH (s:CreditGraph {uid: 'Store:store'})
WITH s, COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey } AS known
UNWIND [name IN $names WHERE NOT name IN known] AS name
CALL db.createProperty(name)
WITH s, count(*) AS made
SET s.declared = coalesce(s.declared, 0) + made
