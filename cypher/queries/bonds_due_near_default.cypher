// Bonds falling due near a default
//
// Bonds not yet in default that mature soon, whose issuer has recently defaulted or is linked to a firm
// that has, by a guarantee, a stake, a branch, supplies or another tie, in either direction.
// A bond whose maturity was learnt or changed after the day is left out.
//
// $as_of: date = today | Use only what was known on this day.
// $days: integer 0..3650 = 180 | Bonds that mature within this many days.
// $recent: integer 0..36500 = 365 | Defaults of at most this many days ago.
MATCH (failed:Company:CreditGraph)-[d:DEFAULTED]->(event)
WHERE d.known_from <= $as_of AND event.date >= $as_of - duration({days: $recent})
WITH DISTINCT failed
CALL (failed) {
  RETURN failed AS issuer, null AS route
  UNION ALL
  MATCH route = (failed)-[:ISSUED]->{0,1}()-[:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO]-()<-[:ISSUED]-{0,1}(issuer:Company:CreditGraph)
  WHERE all(r IN relationships(route) WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true))
    AND none(bond IN nodes(route) WHERE coalesce(bond.maturity < $as_of, false)
      AND none(version IN split(coalesce(bond.history, ''), '["')[1..]
        WHERE version CONTAINS '"maturity"' AND toString($as_of) < split(version, '"')[2])
      AND NOT EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of })
  RETURN issuer, route
}
MATCH (issuer)-[issued:ISSUED]->(bond:CreditGraph)
WHERE issued.known_from <= $as_of AND coalesce(issued.until > $as_of, true)
  AND $as_of <= bond.maturity <= $as_of + duration({days: $days})
  AND NOT EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of }
  // `history` is JSON: ["from", "until", {the values then}] for each earlier version of the node.
  AND none(version IN split(coalesce(bond.history, ''), '["')[1..]
    WHERE version CONTAINS '"maturity"' AND toString($as_of) < split(version, '"')[2])
WITH bond, issued, issuer, collect(DISTINCT failed.name) AS near, collect(route) AS routes
RETURN bond.maturity AS maturity, bond.id AS code, bond.name AS bond, bond.amount AS amount, issuer.name AS issuer,
  near, [issuer, issued, bond] + routes AS drawing
ORDER BY maturity, code
