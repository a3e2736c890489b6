// The nearest entities of a triples file by embedding.
CREATE VECTOR INDEX entity_embedding IF NOT EXISTS FOR (n:Entity) ON (n.embedding)
OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine'}}
