// What the given files say, of the given kinds.
MATCH (c:Claims:CreditGraph)
WHERE c.source_id IN $ids AND c.kind IN $kinds
RETURN c.source_id AS id, c.kind AS kind, c.data AS data
