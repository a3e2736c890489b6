// Bonds falling due in each period
//
// The principal that falls due in each month, quarter or year. A bond counts at its balance, or else at the
// amount issued. A cross-listed bond counts once, a joint bond is shared equally among its issuers, and each
// currency has its own rows. Rows with no period hold what has no day ahead: bonds in default, bonds with no
// maturity, and holdings that have matured. Rows with no name hold the issuers that could not be placed.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $as_of: date = today | Use only what was known on this day.
// $by: choice province/city/industry/group/issuer/total = "province" | What to add up by: province, city, industry, group, issuer or total.
// $period: choice month/quarter/year = "year" | The length of a period: month, quarter or year.
// $months: integer 0..1200 = 0 | Only what falls due within this many months. 0 for everything.
// $held: flag = false | What our funds hold, instead of the whole market.
// $fund: text = null | What this one fund holds.
// $province: text = null | Only the issuers of this province.
// $puts: flag = false | Take a bond to fall due on its put date, if that is still to come.
CALL () {
  MATCH (bond:Bond:CreditGraph)
  WHERE NOT $held AND $fund IS NULL AND coalesce(coalesce($earlier[bond.uid], bond).maturity >= $as_of, true)
  RETURN bond AS security, null AS position, false AS failed
  UNION ALL
  MATCH (bond:Bond:CreditGraph)-[d:DEFAULTED]->() USING SCAN d:DEFAULTED
  WHERE NOT $held AND $fund IS NULL AND d.known_from <= $as_of
  RETURN bond AS security, null AS position, true AS failed
  UNION ALL
  MATCH (fund:Portfolio:CreditGraph)-[position:HOLDS]->(security)
  WHERE coalesce(fund.name = $fund, $held AND $fund IS NULL)
    AND position.known_from <= $as_of AND coalesce(position.until > $as_of, true)
  RETURN security, position, EXISTS { (security:Bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } AS failed
}
WITH security, position, max(failed) AS failed
WITH *, coalesce($earlier[security.uid], properties(security)) AS terms
WHERE position IS NOT NULL OR (security.known_from <= $as_of AND coalesce(terms.balance > 0, true))
WITH security, failed, coalesce(coalesce(position, terms).currency, 'CNY') AS currency,
  CASE WHEN position IS NULL THEN coalesce(terms.balance, terms.amount) ELSE position.amount END AS whole,
  position IS NULL AND terms.balance IS NULL AS as_issued,
  CASE
    WHEN failed OR terms.maturity < $as_of THEN null
    WHEN $puts AND terms.put_date >= $as_of AND coalesce(terms.put_date < terms.maturity, true) THEN terms.put_date
    ELSE terms.maturity
  END AS due,
  CASE WHEN security:Company THEN [security] ELSE COLLECT {
    MATCH (security)<-[r:ISSUED]-(issuer) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true) RETURN DISTINCT issuer
  } END AS issuers
UNWIND CASE issuers WHEN [] THEN [null] ELSE issuers END AS issuer
// Each issuer is placed once, however many bonds it has.
WITH issuer, collect({
  bond: CASE WHEN security:Bond THEN security END, currency: currency, due: due, failed: failed, as_issued: as_issued,
  amount: toFloat(whole) / CASE issuers WHEN [] THEN 1 ELSE size(issuers) END
}) AS debts
WITH issuer, debts, CASE WHEN $by = 'province' OR $province IS NOT NULL THEN
  [(issuer)-[r:LOCATED_IN {level: 1}]->(place) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true) | place][0]
END AS province
WHERE $province IS NULL OR province.name = $province
// The line of parents, as in firm_group.
WITH *, reduce(line = [issuer], hop IN CASE $by WHEN 'group' THEN range(1, 24) ELSE [] END |
  CASE WHEN size(line) < hop OR line[-1] IN line[..-1] THEN line ELSE line + COLLECT {
    WITH line[-1] AS child
    MATCH (child)<-[o:OWNS]-(parent:CreditGraph)
    WHERE parent <> child AND o.known_from <= $as_of AND coalesce(o.until > $as_of, true) AND (o.stake >= 0.3 OR o.controls)
    RETURN parent ORDER BY coalesce(o.stake, 0) DESC, parent.uid LIMIT 1
  } END) AS line
WITH *, [i IN range(0, size(line) - 2) WHERE line[i] = line[-1]][0] AS ring
WITH issuer, debts, CASE $by
  WHEN 'province' THEN province
  WHEN 'city' THEN
    [(issuer)-[r:LOCATED_IN {level: 2}]->(place) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true) | place][0]
  WHEN 'industry' THEN COLLECT {
    MATCH (issuer)-[r:IN_INDUSTRY]->(industry) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true)
    RETURN industry ORDER BY r.level
  }[0]
  WHEN 'issuer' THEN issuer
  WHEN 'group' THEN CASE
    WHEN ring IS NOT NULL THEN COLLECT { UNWIND line[ring..] AS member RETURN member ORDER BY member.uid }[0]
    WHEN line[-1]:Government THEN line[-2]
    ELSE line[-1]
  END
END AS part
UNWIND debts AS debt
WITH * WHERE $months = 0 OR debt.due <= $as_of + duration({months: $months})
WITH part, debt.currency AS currency, CASE $period
    WHEN 'month' THEN left(toString(debt.due), 7)
    WHEN 'quarter' THEN toString(debt.due.year) + 'Q' + toString(debt.due.quarter)
    ELSE toString(debt.due.year)
  END AS period,
  CASE WHEN count(debt.amount) > 0 THEN sum(debt.amount) END AS amount,
  count(DISTINCT debt.bond) AS bonds, count(DISTINCT issuer) AS issuers,
  toFloat(sum(CASE WHEN debt.as_issued THEN debt.amount END)) AS as_issued,
  count(DISTINCT CASE WHEN debt.amount IS NULL THEN debt.bond END) AS bonds_without_amount
RETURN period, part.name AS name, currency, amount, bonds, issuers, as_issued, bonds_without_amount
ORDER BY currency <> 'CNY', currency, period, coalesce(amount, 0) DESC, name
