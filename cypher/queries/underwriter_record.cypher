// Underwriters' default records
//
// The bonds each firm led and those that defaulted. A bond known only from its default report says
// nothing of how many sound ones the firm led, so `default_rate` counts only the `watched` bonds:
// those whose underwriter was on record before any default. With no bond's default on record, it is empty.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $as_of: date = today | Use only what was known on this day.
MATCH (underwriter:Company:CreditGraph)-[led:UNDERWROTE]->(bond:CreditGraph)
WHERE led.known_from <= $as_of
WITH underwriter, bond, min(led.known_from) AS known
WITH underwriter, bond, known, coalesce($earlier[bond.uid], bond) AS terms,
  COLLECT { MATCH (bond)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS failed
WITH underwriter, count(bond) AS bonds, count(failed) AS defaulted,
  sum(CASE WHEN failed IS NOT NULL AND coalesce(terms.currency, 'CNY') = 'CNY' THEN terms.amount END) AS defaulted_amount,
  count(CASE WHEN coalesce(known < failed, true) THEN 1 END) AS watched,
  count(CASE WHEN known < failed THEN 1 END) AS watched_defaulted
WITH *, EXISTS { (:Bond:CreditGraph)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of } AS recorded
RETURN underwriter.name AS underwriter, bonds, defaulted, defaulted_amount, watched,
  CASE WHEN recorded AND watched > 0 THEN toFloat(watched_defaulted) / watched END AS default_rate
ORDER BY defaulted DESC, bonds DESC, underwriter
