// The files and runs that the graph holds, so that they can be named if it ever loses them.
RETURN COLLECT { MATCH (s:Source:CreditGraph {state: 'loaded'}) RETURN [s.id, s.name] ORDER BY s.name } AS files,
       COLLECT { MATCH (r:Run:CreditGraph) RETURN r.id ORDER BY r.id } AS runs
