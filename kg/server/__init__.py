"""Neo4j Community as a local process that the workspace owns."""
