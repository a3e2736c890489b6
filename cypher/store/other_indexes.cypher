// The indexes that neither Neo4j nor a load would make again. In Community, every constraint has one.
SHOW INDEXES YIELD name, type
WHERE type <> 'LOOKUP' AND NOT name IN ['creditgraph_uid', 'company_name', 'bond_code', 'position_day']
RETURN name
