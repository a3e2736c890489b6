// The firms and bonds whose earlier versions may have another name.
CALL () {
  MATCH (node:Company:CreditGraph) RETURN node
  UNION ALL
  MATCH (node:Bond:CreditGraph) RETURN node
}
WITH node WHERE node.history CONTAINS '"name"'
RETURN node.uid AS uid, node.name AS newest, node.history AS history
