// Move files to another state: staged, adding, loaded or removing.
MATCH (s:Source:CreditGraph)
WHERE s.id IN $ids
SET s.state = $state
