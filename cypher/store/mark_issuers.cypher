// A company is an Issuer exactly while it has a bond.
UNWIND $uids AS uid
MATCH (c:CreditGraph {uid: uid})
WITH c, EXISTS { (c)-[:ISSUED]->() } AS issues
FOREACH (_ IN CASE WHEN issues THEN [1] ELSE [] END | SET c:Issuer)
FOREACH (_ IN CASE WHEN issues THEN [] ELSE [1] END | REMOVE c:Issuer)
