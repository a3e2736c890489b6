// Record a file before its claims are stored. It counts for nothing while its state is 'staged'.
CREATE (s:Source:CreditGraph {uid: 'Source:' + $source.id, state: 'staged'})
SET s += $source
