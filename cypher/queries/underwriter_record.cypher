// Underwriters' default records
//
// The bonds each firm led and those that defaulted. A bond known only from its default report says
// nothing of how many sound ones the firm led, so `default_rate` counts only the `watched` bonds:
// those whose underwriter was on record before any default. With no bond's default on record, it is empty.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $as_of: date = today | Use only what was known on this day.
CALL () {
  MATCH (underwriter:Company:CreditGraph)-[led:UNDERWROTE]->(bond:CreditGraph) USING SCAN led:UNDERWROTE
  WHERE led.known_from <= $as_of
  RETURN underwriter, count(DISTINCT bond) AS bonds, null AS watched, null AS amount
  UNION ALL
  // A row for each of the few bonds that have defaulted.
  MATCH (bond)-[d:DEFAULTED]->(event) USING SCAN d:DEFAULTED
  WHERE d.known_from <= $as_of
  WITH bond, min(event.date) AS failed
  MATCH (underwriter:Company:CreditGraph)-[led:UNDERWROTE]->(bond:CreditGraph)
  WHERE led.known_from <= $as_of
  WITH underwriter, bond, failed, min(led.known_from) AS known
  WITH underwriter, known < failed AS watched, coalesce($earlier[bond.uid], bond) AS terms
  RETURN underwriter, 0 AS bonds, watched, CASE WHEN coalesce(terms.currency, 'CNY') = 'CNY' THEN terms.amount END AS amount
}
WITH underwriter, sum(bonds) AS bonds, count(watched) AS defaulted, sum(amount) AS defaulted_amount,
  count(CASE WHEN watched THEN 1 END) AS watched_defaulted
WITH *, bonds - defaulted + watched_defaulted AS watched
WITH *, EXISTS { (:Bond:CreditGraph)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } AS recorded
RETURN underwriter.name AS underwriter, bonds, defaulted, defaulted_amount, watched,
  CASE WHEN recorded AND watched > 0 THEN toFloat(watched_defaulted) / watched END AS default_rate
ORDER BY defaulted DESC, bonds DESC, underwriter
