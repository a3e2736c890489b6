// The riskiest issuers
//
// Firms not in default, by the probability of default on the nodes, from training or from `kg score`. For an
// earlier day, it is what the latest run of the same task up to that day recorded. `facts_changed` is true if
// a file was loaded or unloaded since the scores, or if there is news after their day. `kg score` then applies
// the run to the newer facts.
// A firm whose default had cured by the scores' day is listed, with the flag `past_default`. `flags` are those
// of that day. `extrapolated` names the horizons that are longer than the record of defaults.
// `rating` is the latest long-term grade from any agency, else ChinaBond's; of two on one day, the worse.
//
// $as_of: date = today | Use only runs, grades and defaults of this day or earlier.
// $grades: grades = [] | Only firms with one of these grades. Empty for all firms.
// $limit: integer 1..100000 = 20 | How many to list.
//
// also distrusted_issuers {"grades": ["AAA", "AA+", "AA"]} | Well-rated issuers that the model distrusts
MATCH (run:Run:CreditGraph)
// A run scores one label, and a write-back replaces all its scores at once, so one node speaks for all.
CALL (run) { MATCH (run)-[scored:SCORED]->(firm) RETURN firm, scored LIMIT 1 }
WITH * WHERE firm:Company AND scored.pd IS NOT NULL
WITH collect(run) AS runs, collect(CASE WHEN firm.pd_run = run.id THEN run END)[0] AS current
UNWIND runs AS run
WITH run, current WHERE date(run.as_of) <= $as_of AND coalesce(run.task = current.task, true)
ORDER BY coalesce(run = current, false) DESC, run.as_of DESC, run.created DESC LIMIT 1
WITH run, coalesce(run = current AND date(run.scored_on) <= $as_of, false) AS on_nodes
WITH run, on_nodes, CASE WHEN on_nodes THEN run.scored_on ELSE run.as_of END AS scored_on
CALL (run, on_nodes) {
  WITH run WHERE on_nodes
  MATCH (firm:Company:CreditGraph) WHERE firm.pd IS NOT NULL
  RETURN firm, firm {.pd, .pd_6m, .pd_24m, .pd_36m, .pd_60m, .implied_rating, .flags} AS scored
  UNION ALL
  WITH run WHERE NOT on_nodes
  MATCH (run)-[recorded:SCORED]->(firm:Company)
  RETURN firm, properties(recorded) AS scored
}
// In order first, so that only as many firms are looked into as it takes to fill the list.
WITH *, scored.pd AS pd ORDER BY pd DESC, firm.name
WITH * WHERE NOT EXISTS {
  (firm)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of
    AND NOT ('past_default' IN coalesce(scored.flags, []) AND d.known_from <= date(scored_on))
}
WITH run, on_nodes, scored_on, firm, scored, pd, COLLECT {
  MATCH (firm)-[rated:RATED]->(grade:Rating)
  WHERE grade.scale IN ['long', 'chinabond'] AND rated.known_from <= $as_of AND coalesce(rated.until > $as_of, true)
  RETURN {grade: grade.name, scale: grade.scale, date: rated.date, kind: rated.kind, outlook: rated.outlook}
  ORDER BY grade.scale = 'long', rated.date, grade.notch, rated.kind, rated.agency
} AS given
// A "latest" column that only repeats the grade before it is no news.
WITH run, on_nodes, scored_on, firm, scored, pd, [i IN range(0, size(given) - 1) WHERE NOT coalesce(
  i > 0 AND given[i].kind = 'latest' AND given[i].scale = given[i - 1].scale AND given[i].grade = given[i - 1].grade
    AND (given[i].outlook IS NULL OR given[i].outlook = given[i - 1].outlook), false) | given[i]][-1] AS latest
WHERE $grades = [] OR latest.grade IN $grades
WITH *, COLLECT { MATCH (store:Store:CreditGraph) RETURN store }[0] AS store
RETURN firm.name AS name, pd, latest.grade AS rating, latest.date AS rated_on,
  scored.implied_rating AS implied_rating, scored.flags AS flags,
  scored.pd_6m AS pd_6m, scored.pd_24m AS pd_24m, scored.pd_36m AS pd_36m, scored.pd_60m AS pd_60m,
  [months IN [6, 24, 36, 60] WHERE months > run.record_months | 'pd_' + toString(months) + 'm'] AS extrapolated,
  run.id AS run, scored_on AS scored_as_of,
  // A run of format 1 has no revision. The first change by a later release raises the store's format.
  coalesce(store.revision > CASE WHEN on_nodes THEN run.scored_revision ELSE run.revision END, store.format > 1)
    OR coalesce(run.had_later_news AND scored_on = run.as_of AND date(run.as_of) < $as_of, false) AS facts_changed
ORDER BY pd DESC, name LIMIT $limit
