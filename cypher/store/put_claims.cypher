// Store one part of what a file says, as Parquet.
CREATE (:Claims:CreditGraph {uid: 'Claims:' + randomUUID(), source_id: $id, kind: $kind, data: $data})
