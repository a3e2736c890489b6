// Bonds falling due near a default
//
// Bonds not yet in default that mature soon, whose issuer has recently defaulted or is linked to a firm
// that has, by a guarantee, a stake, a branch, supplies or another tie, in either direction.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $as_of: date = today | Use only what was known on this day.
// $days: integer 0..3650 = 180 | Bonds that mature within this many days.
// $recent: integer 0..36500 = 365 | Defaults of at most this many days ago.
MATCH (failed:Company:CreditGraph)-[d:DEFAULTED]->(event) USING SCAN d:DEFAULTED
WHERE d.known_from <= $as_of AND event.date >= $as_of - duration({days: $recent})
WITH DISTINCT failed
CALL (failed) {
  RETURN failed AS issuer, null AS route
  UNION ALL
  MATCH route = (failed)-[:ISSUED]->{0,1}()-[:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO]-()<-[:ISSUED]-{0,1}(issuer:Company:CreditGraph)
  WHERE all(r IN relationships(route) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true))
    AND none(bond IN nodes(route) WHERE coalesce(coalesce($earlier[bond.uid], bond).maturity < $as_of, false)
      AND NOT EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of })
  RETURN issuer, route
}
MATCH (issuer)-[issued:ISSUED]->(bond:CreditGraph)
WITH *, coalesce($earlier[bond.uid], bond) AS terms
WHERE issued.known_from <= $as_of AND coalesce(issued.until > $as_of, true)
  AND $as_of <= terms.maturity <= $as_of + duration({days: $days})
  AND NOT EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of }
WITH bond, terms, issued, issuer, collect(DISTINCT failed.name) AS near, collect(route) AS routes
RETURN terms.maturity AS maturity, bond.id AS code, bond.name AS bond, terms.amount AS amount, issuer.name AS issuer,
  near, coalesce(terms.currency, 'CNY') AS currency, [issuer, issued, bond] + routes AS drawing
ORDER BY maturity, code
