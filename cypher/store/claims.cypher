// What the given files say of one kind. The parts in $but, of which the caller has copies, come without data.
MATCH (c:Claims:CreditGraph)
WHERE c.kind = $kind AND c.source_id IN $ids
RETURN c.uid AS uid, c.source_id AS id, CASE WHEN NOT c.uid IN $but THEN c.data END AS data
