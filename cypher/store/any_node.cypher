// A row if the server has any node, ours or another's.
MATCH (n)
RETURN 1 AS found LIMIT 1
