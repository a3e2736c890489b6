// Guarantee circles
//
// Firms that stand behind one another in a ring, directly or through each other's bonds: each firm
// in `circle` guarantees the next, and the last guarantees the first. A ring is listed once, however
// many guarantees join its members. `weakest` is the smallest known total guaranteed along one of its
// steps, in yuan. `cut` marks a firm with too many routes (20,000 of one length) to follow them all.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $firm: firm = null | Only the circles through this firm.
// $as_of: date = today | Use only guarantees known and in force on this day.
// $length: integer 2..8 = 4 | The most firms in a circle.
// $draw: flag = true | Also return each step's nodes and relationships.
CALL () {
  MATCH (first:Company:CreditGraph) WHERE first.uid IN [$firm, 'Company:' + $firm]
  RETURN first
  UNION
  // A ring is followed from its member of the least uid, which guarantees a greater and is guaranteed by one.
  MATCH (guarantor:Company)-[tie:GUARANTEES]->(subject) USING SCAN tie:GUARANTEES
  WHERE $firm IS NULL
  UNWIND CASE WHEN subject:Company THEN [subject] ELSE [(issuer)-[:ISSUED]->(subject) | issuer] END AS debtor
  WITH CASE WHEN guarantor.uid < debtor.uid THEN guarantor ELSE debtor END AS first, guarantor.uid < debtor.uid AS gives
  WITH first, count(DISTINCT gives) AS ways
  WHERE ways = 2 AND first:CreditGraph
  RETURN first
}
// Routes grow from a firm to its guarantors, as a firm has few of those even when it guarantees thousands.
WITH first, reduce(search = {open: [{firms: [first], amounts: [], parts: []}], closed: [], cut: false}, hop IN range(1, $length) |
  CASE WHEN search.open = [] THEN search ELSE COLLECT {
    WITH COLLECT {
      UNWIND search.open AS route
      WITH route, COLLECT {
        WITH route.firms[0] AS debtor
        MATCH (debtor)-[issued:ISSUED]->{0,1}(subject)<-[tie:GUARANTEES]-(guarantor:Company:CreditGraph)
        WITH *, coalesce($earlier[subject.uid], subject) AS terms
        WHERE guarantor <> debtor
          AND all(r IN issued + tie WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true))
          AND (coalesce(terms.maturity >= $as_of, true) OR EXISTS { (subject)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of })
          AND (guarantor = first OR hop < $length AND NOT guarantor IN route.firms AND ($firm IS NOT NULL OR guarantor.uid > first.uid))
        RETURN {
          guarantor: guarantor, parts: [guarantor, tie, subject] + issued,
          amount: CASE WHEN coalesce(tie.currency, terms.currency, 'CNY') = 'CNY' THEN coalesce(tie.amount, terms.amount) END
        }
      } AS ties
      UNWIND COLLECT { UNWIND ties AS tie RETURN DISTINCT tie.guarantor } AS guarantor
      WITH route, guarantor, [tie IN ties WHERE tie.guarantor = guarantor] AS own
      RETURN {
        firms: [guarantor] + route.firms, parts: route.parts + [tie IN own | tie.parts],
        amounts: route.amounts + reduce(total = 0.0, tie IN own | total + coalesce(tie.amount, 0))
      } LIMIT 20000
    } AS routes
    RETURN {
      open: [longer IN routes WHERE longer.firms[0] <> first],
      closed: search.closed + [longer IN routes WHERE longer.firms[0] = first],
      cut: search.cut OR size(routes) = 20000
    }
  }[0] END) AS search
UNWIND CASE WHEN search.cut AND search.closed = [] THEN [null] ELSE search.closed END AS ring
RETURN size(ring.firms) - 1 AS firms, coalesce([firm IN ring.firms[..-1] | firm.name], [first.name]) AS circle,
  COLLECT { UNWIND ring.amounts AS amount WITH amount WHERE amount > 0 RETURN amount ORDER BY amount }[0] AS weakest,
  [firm IN ring.firms[..-1] WHERE EXISTS { (firm)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } | firm.name] AS defaulted,
  search.cut AS cut, CASE WHEN $draw THEN ring.parts END AS drawing
ORDER BY firms, circle
