// A node's neighbours on one day, by relationship type, the largest and then the latest first.
// $uid: such as 'Company:某某集团有限公司'.  $as_of: a date.
// $most: the types to follow, each with how many to return, such as {OWNS: 6}. `hidden` counts the rest.
MATCH (node:CreditGraph {uid: $uid})-[tie]-(other:CreditGraph)
WHERE $most[type(tie)] IS NOT NULL AND tie.known_from <= $as_of AND coalesce(tie.until > $as_of, true)
WITH node, tie, other
ORDER BY coalesce(tie.amount, tie.stake, 0) DESC, tie.known_from DESC, other.uid
WITH node, type(tie) AS type, collect([tie, other]) AS ties
WITH node, type, ties, CASE WHEN size(ties) > $most[type] + 1 THEN $most[type] ELSE size(ties) END AS count
RETURN type, [node] + ties[..count] AS shown, size(ties) - count AS hidden
ORDER BY type
