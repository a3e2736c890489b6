# Neo4j and the explorer. Put NEO4J_PASSWORD and KG_UI_PASSWORD in .env, then run `docker compose up`.
name: creditgraph

services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more, with no slash}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # LOAD CSV could otherwise read files and call other hosts.
      NEO4J_dbms_security_allow__csv__import__from__file__urls: "false"
      NEO4J_internal_dbms_cypher__ip__blocklist: 0.0.0.0/0,::/0
      NEO4J_server_memory_heap_max__size: ${KG_HEAP:-2g}
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: ["CMD-SHELL", "cypher-shell --username neo4j --password \"$${NEO4J_AUTH#*/}\" 'RETURN 1'"]
      interval: 15s
      timeout: 15s
      retries: 10
      start_period: 30s
    restart: unless-stopped

  explorer:
    build: .
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more, with no slash}
      # Inside its container the explorer listens on every address, so it asks for a sign-in.
      KG_UI_PASSWORD: ${KG_UI_PASSWORD:?Set KG_UI_PASSWORD to 12 characters or more}
    ports:
      - 127.0.0.1:8501:8501
    volumes:
      - workspace:/workspace
    depends_on:
      neo4j:
        condition: service_healthy
    restart: unless-stopped

volumes:
  graph:
  workspace:
