// The bonds whose earlier versions may differ in one of the $terms, such as ['amount', 'maturity'].
MATCH (bond:Bond:CreditGraph)
WHERE any(term IN $terms WHERE bond.history CONTAINS term)
RETURN bond.uid AS uid, bond.history AS history, [term IN $terms | bond[term]] AS newest
