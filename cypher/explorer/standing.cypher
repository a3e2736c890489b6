// For the firms in a drawing: the first default known by $as_of, cured or not, and the yuan that all funds hold on $held_on.
// It repeats kg/views/holdings.py, so a joint bond is shared equally. $uids: such as ['Company:某某集团有限公司'].
MATCH (firm:CreditGraph) WHERE firm.uid IN $uids AND firm:Company
CALL (firm) {
  MATCH (firm)(()-[issued:ISSUED WHERE issued.known_from <= $held_on]->()){0,1}(security)<-[holds:HOLDS]-()
  WHERE holds.known_from <= $held_on AND coalesce(holds.until > $held_on, true) AND coalesce(holds.currency, 'CNY') = 'CNY'
  WITH holds, COUNT { (security)<-[joint:ISSUED]-() WHERE joint.known_from <= $held_on } AS issuers
  RETURN sum(holds.amount / CASE issuers WHEN 0 THEN 1 ELSE issuers END) AS held
}
RETURN firm.uid AS uid, held,
  COLLECT { MATCH (firm)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS defaulted
