// One node for each uid. The label is ours alone, so other data on the server is not constrained.
CREATE CONSTRAINT creditgraph_uid IF NOT EXISTS FOR (n:CreditGraph) REQUIRE n.uid IS UNIQUE
