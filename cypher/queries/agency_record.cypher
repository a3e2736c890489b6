// Rating agencies' default records
//
// The firms each agency had rated before they defaulted, and how many it still rated well some time
// before the default. Grades learnt only on or after the day of a default are left out: a default
// report lists no sound firms to set them against. With no default on record, `default_rate` is empty.
//
// $as_of: date = today | Use only what was known on this day.
// $grades: grades = ["AAA", "AA+", "AA"] | The grades that count as well rated.
// $days: integer 0..3650 = 90 | How long before the default to read the agency's grade.
CALL () {
  MATCH (firm:Company:CreditGraph)-[rated:RATED]->(:CreditGraph) USING SCAN rated:RATED
  WHERE rated.known_from <= $as_of AND coalesce(rated.until > $as_of, true)
  RETURN rated.agency AS agency, count(DISTINCT firm) AS firms, null AS in_time, null AS before
  UNION ALL
  // A row for each of the few firms that have defaulted, with each agency that has rated it.
  MATCH (firm:Company:CreditGraph)-[d:DEFAULTED]->(event) USING SCAN d:DEFAULTED
  WHERE d.known_from <= $as_of
  WITH firm, min(event.date) AS failed
  MATCH (firm)-[rated:RATED]->(grade:CreditGraph)
  WHERE rated.known_from <= $as_of AND coalesce(rated.until > $as_of, true)
  WITH firm, rated.agency AS agency, min(rated.known_from) < min(failed) AS in_time,
    // The last grade, and of one day's the lowest.
    max(CASE WHEN rated.known_from < failed AND rated.date <= failed - duration({days: $days}) AND grade.scale <> 'short'
      THEN [rated.date, grade.notch, grade.name] END)[2] AS before
  RETURN agency, 0 AS firms, in_time, before
}
WITH agency, sum(firms) - count(CASE WHEN NOT in_time THEN 1 END) AS firms, count(CASE WHEN in_time THEN 1 END) AS defaulted,
  count(CASE WHEN before IN $grades THEN 1 END) AS well_rated_before_default
WHERE agency IS NOT NULL AND firms > 0
WITH *, EXISTS { (:Company:CreditGraph)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } AS recorded
RETURN agency, firms, defaulted, CASE WHEN recorded THEN toFloat(defaulted) / firms END AS default_rate,
  well_rated_before_default
ORDER BY defaulted DESC, firms DESC, agency
