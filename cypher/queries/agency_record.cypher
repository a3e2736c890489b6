// Rating agencies' default records
//
// The firms each agency had rated before they defaulted, and how many it still rated well some time
// before the default. Grades learnt only on or after the day of a default are left out: a default
// report lists no sound firms to set them against. With no default on record, `default_rate` is empty.
//
// $as_of: date = today | Use only what was known on this day.
// $grades: grades = ["AAA", "AA+", "AA"] | The grades that count as well rated.
// $days: integer 0..3650 = 90 | How long before the default to read the agency's grade.
MATCH (firm:Company:CreditGraph)-[rated:RATED]->(grade:CreditGraph)
WHERE rated.known_from <= $as_of AND coalesce(rated.until > $as_of, true) AND rated.agency IS NOT NULL
WITH firm, rated, grade,
  COLLECT { MATCH (firm)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS failed
WHERE coalesce(rated.known_from < failed, true)
ORDER BY rated.date DESC
WITH rated.agency AS agency, firm, failed,
  collect(CASE WHEN rated.date <= failed - duration({days: $days}) AND grade.scale <> 'short' THEN grade.name END)[0] AS before
WITH agency, count(firm) AS firms, count(failed) AS defaulted,
  count(CASE WHEN before IN $grades THEN 1 END) AS well_rated_before_default
WITH *, EXISTS { (:Company:CreditGraph)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } AS recorded
RETURN agency, firms, defaulted, CASE WHEN recorded THEN toFloat(defaulted) / firms END AS default_rate,
  well_rated_before_default
ORDER BY defaulted DESC, firms DESC, agency
