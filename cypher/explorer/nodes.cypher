// Our nodes with these element ids. $ids: a list of texts.
MATCH (node:CreditGraph) WHERE elementId(node) IN $ids
RETURN node
