// Everything that a firm, person or state owner is called, its bonds' codes and names included.
// One row of [uid, name, day first known, other names] lists, which the driver reads far faster than rows.
CALL () {
  MATCH (party:CreditGraph&(Company|Person|Government))
  RETURN party, party.known_from AS known, [party.name, party.id, party.short_name, party.credit_code]
    + coalesce(party.former_names, []) + coalesce(party.codes, []) AS names
  UNION ALL
  MATCH (party:Company&CreditGraph)-[issued:ISSUED]->(bond:CreditGraph)
  RETURN party, issued.known_from AS known, [bond.id, bond.name] + coalesce(bond.codes, []) AS names
}
RETURN collect([party.uid, coalesce(party.name, party.id), toString(known), names]) AS entries
