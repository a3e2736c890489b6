// What tells this store from any other. A dump of it has the same.
CALL db.info() YIELD id
RETURN id
