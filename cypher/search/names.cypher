// Everything that a firm, person or state owner is called, its bonds' codes and names included.
// Each row holds columns of many entries, which the driver reads far faster than a row for each.
CALL () {
  MATCH (party:CreditGraph&(Company|Person|Government))
  RETURN party AS owner, party AS named, party AS dated
  UNION ALL
  MATCH (party:Company&CreditGraph)-[issued:ISSUED]->(bond:CreditGraph)
  RETURN party AS owner, bond AS named, issued AS dated
}
WITH collect([owner, named, dated]) AS everything
UNWIND range(0, size(everything) - 1, 50000) AS start
CALL (everything, start) {
  UNWIND everything[start..start + 50000] AS entry
  WITH entry[0] AS owner, entry[1] AS named, coalesce(toString(entry[2].known_from), '1900-01-01') AS known
  WITH owner.uid AS uid, coalesce(owner.name, owner.id, owner.uid) AS name, left(known, 10) AS known, named
  UNWIND reduce(texts = [], text IN [named.name, named.id, named.short_name, named.credit_code]
      + coalesce(named.former_names, []) + coalesce(named.codes, []) |
    CASE WHEN text IS NULL OR text = '' OR toLower(text) IN [seen IN texts | toLower(seen)] THEN texts ELSE texts + text END) AS text
  RETURN collect(uid) AS uids, collect(name) AS names, collect(known) AS days, collect(text) AS texts
}
RETURN uids, names, days, texts
