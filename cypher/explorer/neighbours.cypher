// A node's neighbours on one day, by relationship type, the largest in yuan and then the latest first.
// Each comes with all its relationships of that type, in both directions. `count` is the number of neighbours.
// $uid: such as 'Company:某某集团有限公司'.  $as_of: a date.  $held_on: the date for holdings.
// $most: the types to follow, each with how many neighbours to return, such as {OWNS: 6}.
MATCH (node:CreditGraph {uid: $uid})-[tie]-(other:CreditGraph)
WHERE $most[type(tie)] IS NOT NULL
WITH node, tie, other, CASE type(tie) WHEN 'HOLDS' THEN $held_on ELSE $as_of END AS day
WHERE tie.known_from <= day AND coalesce(tie.until > day, true) AND coalesce(other.known_from <= day, true)
WITH node, type(tie) AS type, other, collect(DISTINCT tie) AS ties, max(tie.known_from) AS latest,
  sum(coalesce(CASE coalesce(tie.currency, 'CNY') WHEN 'CNY' THEN tie.amount END, tie.stake, 0)) AS size
ORDER BY size DESC, latest DESC, other.uid
WITH node, type, collect([other] + ties) AS neighbours
RETURN type, node, neighbours[..$most[type]] AS neighbours, size(neighbours) AS count
ORDER BY type
