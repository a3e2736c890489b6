// Defaults that followed one another along links
//
// Pairs of linked firms whose first defaults came in order, the earliest first; a longer sequence
// reads down the rows. A link counts if it had not ended when the first firm defaulted and had begun
// when the second did. `foreseeable` says whether it was on record before the second default, which
// a link learnt from that default's own report was not. Firms that defaulted on one day appear once.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $as_of: date = today | Use only what was known on this day.
// $days: integer 0..3650 = 730 | The longest gap between the two defaults.
// $draw: flag = true | Also return each step's nodes and relationships.
MATCH (a:Company:CreditGraph)-[d:DEFAULTED]->(event) USING SCAN d:DEFAULTED
WHERE d.known_from <= $as_of
WITH a, min(event.date) AS first_date
MATCH route = (a)-[:ISSUED]->{0,1}()-[tie:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO]-()<-[:ISSUED]-{0,1}(b:Company:CreditGraph)
WHERE b <> a AND EXISTS { (b)-[:DEFAULTED]->() }
  AND all(r IN relationships(route) WHERE r.known_from <= $as_of AND coalesce(r.until > first_date, true))
  AND none(bond IN nodes(route) WHERE coalesce(coalesce($earlier[bond.uid], bond).maturity < first_date, false)
    AND NOT EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of })
WITH a, first_date, route, tie, b,
  COLLECT { MATCH (b)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS next_date
WHERE (first_date < next_date OR first_date = next_date AND a.uid < b.uid)
  AND next_date <= first_date + duration({days: $days}) AND coalesce(tie.start, tie.known_from) <= next_date
RETURN a.name AS first, first_date, b.name AS next, next_date, duration.inDays(first_date, next_date).days AS days,
  collect(DISTINCT CASE WHEN startNode(tie) = a THEN 'first ' + type(tie) + ' next' ELSE 'next ' + type(tie) + ' first' END) AS links,
  min(tie.known_from) < next_date AS foreseeable, collect(CASE WHEN $draw THEN route END) AS drawing
ORDER BY first_date, next_date, first, next
