// The nearest firms by embedding. No width is fixed, so a run of any width can be written back.
CREATE VECTOR INDEX company_embedding IF NOT EXISTS FOR (n:Company) ON (n.embedding)
OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine'}}
