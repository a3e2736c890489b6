// The parties with one of these uids: the quick way to find a firm by its full name.
// $uids: such as ['Company:某某集团有限公司'].  $as_of: a date.
MATCH (party:CreditGraph)
WHERE party.uid IN $uids AND party.known_from <= $as_of AND party:Company|Person|Government
RETURN party.uid AS uid, party.name AS name
