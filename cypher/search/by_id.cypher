// The parties with one of these uids, and the issuers of such bonds: the quick way for a full name or code.
// $uids: such as ['Company:某某集团有限公司', 'Bond:110001.SH'].  $as_of: a date.
MATCH (found:CreditGraph)
WHERE found.uid IN $uids AND found.known_from <= $as_of
OPTIONAL MATCH (found)<-[issued:ISSUED]-(issuer:CreditGraph)
WHERE issued.known_from <= $as_of
WITH DISTINCT coalesce(issuer, found) AS party
WHERE party:Company|Person|Government
RETURN party.uid AS uid, party.name AS name
