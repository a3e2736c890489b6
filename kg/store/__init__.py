"""Reading and writing Neo4j."""
