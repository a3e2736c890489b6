// For the firms in a drawing: the day of the first default, and the yuan that all funds hold, as known on one day.
// A joint bond is shared equally among its issuers. $uids: such as ['Company:某某集团有限公司'].  $as_of: a date.
MATCH (firm:CreditGraph) WHERE firm.uid IN $uids AND firm:Company
CALL (firm) {
  MATCH (firm)(()-[issued:ISSUED WHERE issued.known_from <= $as_of]->()){0,1}(security)<-[holds:HOLDS]-()
  WHERE holds.known_from <= $as_of AND coalesce(holds.until > $as_of, true) AND coalesce(holds.currency, 'CNY') = 'CNY'
  WITH holds, COUNT { (security)<-[joint:ISSUED]-() WHERE joint.known_from <= $as_of } AS issuers
  RETURN sum(holds.amount / CASE issuers WHEN 0 THEN 1 ELSE issuers END) AS held
}
RETURN firm.uid AS uid, held,
  COLLECT { MATCH (firm)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS defaulted
