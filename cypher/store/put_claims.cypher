// Store parts of what a file says, as Parquet.
UNWIND $parts AS part
CREATE (:Claims:CreditGraph {uid: part.uid, source_id: $id, kind: part.kind, data: part.data})
