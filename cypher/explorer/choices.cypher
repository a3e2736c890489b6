// What a named query's form offers: the funds with a list by $held_on and the provinces with a firm on $as_of.
// `listed` is the day of the newest list of holdings.
CALL () {
  MATCH (fund:Portfolio:CreditGraph)-[holds:HOLDS]->() WHERE holds.known_from <= $held_on
  WITH fund, holds ORDER BY fund.name
  RETURN collect(DISTINCT fund.name) AS fund, max(CASE WHEN holds.until <= $held_on THEN holds.until ELSE holds.known_from END) AS listed
}
RETURN fund, listed, COLLECT {
  MATCH (region:Region:CreditGraph)
  WHERE EXISTS {
    (region)<-[r:LOCATED_IN {level: 1}]-(firm)
    WHERE r.known_from <= $as_of AND coalesce(r.until > $as_of, true) AND firm.known_from <= $as_of
  }
  RETURN region.name ORDER BY region.name
} AS province
