// The runs that have been written to the graph, now or earlier.
MATCH (run:Run:CreditGraph)
RETURN run.id AS id
