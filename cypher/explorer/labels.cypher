// The label columns that were loaded. Each can be a task.
MATCH (label:Label:CreditGraph)
RETURN label.id AS id ORDER BY id
