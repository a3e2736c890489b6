// Forget files and their claims.
CALL () {
  MATCH (s:Source:CreditGraph) WHERE s.id IN $ids RETURN s AS n
  UNION ALL
  MATCH (c:Claims:CreditGraph) WHERE c.source_id IN $ids RETURN c AS n
}
DETACH DELETE n
