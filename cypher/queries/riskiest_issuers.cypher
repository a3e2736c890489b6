// The riskiest issuers
//
// Firms not yet in default, by the probability of default from the latest run that knew no more than
// was known on the day. `rating` is the latest long-term grade from any agency; of two on one day, the worse.
//
// $as_of: date = today | Use only runs, grades and defaults of this day or earlier.
// $grades: texts = [] | Only firms with one of these grades. Empty for all firms.
// $limit: integer 1..100000 = 20 | How many to list.
//
// also distrusted_issuers {"grades": ["AAA", "AA+", "AA"]} | Well-rated issuers that the model distrusts
MATCH (run:Run:CreditGraph)
WHERE date(run.as_of) <= $as_of AND EXISTS { (run)-[s:SCORED]->(:Company) WHERE s.pd IS NOT NULL }
ORDER BY run.as_of DESC, run.created DESC LIMIT 1
MATCH (run)-[scored:SCORED]->(firm:Company)
// In order first, so that only as many firms are looked into as it takes to fill the list.
WITH run, firm, scored.pd AS pd ORDER BY pd DESC, firm.name
WITH * WHERE NOT EXISTS { (firm)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of }
WITH run, firm, pd, COLLECT {
  MATCH (firm)-[rated:RATED]->(grade:Rating {scale: 'long'})
  WHERE rated.known_from <= $as_of AND coalesce(rated.until > $as_of, true)
  RETURN {grade: grade.name, date: rated.date} ORDER BY rated.date DESC, grade.notch DESC LIMIT 1
}[0] AS latest
WHERE $grades = [] OR latest.grade IN $grades
RETURN firm.name AS name, pd, latest.grade AS rating, latest.date AS rated_on, run.id AS run, run.as_of AS scored_as_of
ORDER BY pd DESC, name LIMIT $limit
