// The runs whose results are on the nodes now, with the node label and the property that each wrote.
CALL () {
  MATCH (n:Company:CreditGraph)
  RETURN 'Company' AS label, n.pd_run AS pd, n.predicted_rating_run AS rating, n.embedding_run AS embedding
  UNION
  MATCH (n:Bond:CreditGraph)
  RETURN 'Bond' AS label, n.pd_run AS pd, n.predicted_rating_run AS rating, n.embedding_run AS embedding
  UNION
  MATCH (n:Entity:CreditGraph)
  RETURN 'Entity' AS label, null AS pd, null AS rating, n.embedding_run AS embedding
}
UNWIND [['pd', pd], ['predicted_rating', rating], ['embedding', embedding]] AS written
WITH label, written[0] AS property, written[1] AS run
WHERE run IS NOT NULL
RETURN DISTINCT label, property, run
