// A vector index fills in the background after it is made. Wait until $index can answer.
CALL db.awaitIndex($index, 120)
