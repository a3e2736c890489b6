// Who is exposed if a firm defaults
//
// A breadth-first walk in the direction in which losses travel, so each party appears once, by a
// shortest route, and circles end by themselves. The kinds of step, named for the party that is hit:
// its guarantor must pay; a firm it guaranteed loses that support; its owner's stake loses value; a
// subsidiary (stake of 30% or more, stated control, or stake unknown) loses its parent; head office
// and branch are one debtor; a supplier goes unpaid; a related party is exposed either way.
// A bond's guarantee counts until the bond matures, and for longer if it is in default.
// The walk reaches a state owner or a hub (`folded`) and goes no further. It never follows regions,
// industries, agencies or underwriters. `cut` is true when more parties were in reach than the limit.
// `role` is what a party is to the one it is reached `through`. `amount` is the sum of all such links between the
// two, and `other_amounts` has any in further currencies.
// `$earlier` holds the terms of that day for bonds that now show others; `{}` takes the newest.
//
// $firm: firm | The firm, person or state owner to start from.
// $as_of: date = today | Use only links known and in force on this day.
// $depth: integer 1..10 = 3 | The most steps to take.
// $limit: integer 1..100000 = 500 | The most parties to list. A hub has more links than this, and than 500.
// $kinds: choices guarantor/head_office/owner/guaranteed/subsidiary/branch/supplier/related = ["guarantor", "head_office", "owner", "guaranteed", "subsidiary", "branch", "supplier", "related"] | The kinds of step to follow, the most telling first.
// $upstream: flag = false | Walk against the losses: to those whose default would hit the firm.
// $draw: flag = true | Also return each step's nodes and relationships.
//
// also upstream_chain {"upstream": true} | What a firm is exposed to
MATCH (origin:CreditGraph)
WHERE origin.uid IN [$firm, 'Company:' + $firm] AND origin.known_from <= $as_of
// `[x IN [value] | ...][0]` gives a name to a value. Neo4j 5.26 loses variables that a subquery
// inside reduce() passes to another subquery with WITH, and keeps these.
WITH origin, reduce(walk = {frontier: [origin], seen: [origin], folded: [], links: [], cut: false}, hop IN range(1, $depth) |
  CASE WHEN walk.frontier = [] THEN walk ELSE
    [links IN [COLLECT {
      UNWIND walk.frontier AS near
      CALL (near) {
        MATCH (near)-[tie:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO]-(far:CreditGraph&!Bond)
        RETURN tie, far, null AS issued
        UNION ALL
        MATCH (near)-[tie:GUARANTEES]->(:Bond)<-[issued:ISSUED]-(far:CreditGraph)
        RETURN tie, far, issued
        UNION ALL
        MATCH (near)-[issued:ISSUED]->()<-[tie:GUARANTEES]-(far:CreditGraph)
        RETURN tie, far, issued
      }
      WITH near, tie, far, issued, endNode(issued) AS bond
      WITH *, coalesce($earlier[bond.uid], bond) AS terms
      WHERE far <> near AND tie.known_from <= $as_of AND coalesce(tie.until > $as_of, true)
        AND (issued IS NULL OR issued.known_from <= $as_of AND coalesce(issued.until > $as_of, true) AND (
          coalesce(terms.maturity >= $as_of, true) OR EXISTS { (bond)-[d:DEFAULTED]->() WHERE d.known_from <= $as_of }))
      // Each pair lists the kind when the loss travels to the relationship's tail, then to its head.
      WITH near, tie, far, issued, coalesce(tie.amount, terms.amount) AS amount, coalesce(tie.currency, terms.currency) AS currency,
        CASE type(tie)
          WHEN 'GUARANTEES' THEN ['guaranteed', 'guarantor']
          WHEN 'OWNS' THEN [CASE WHEN tie.controls OR coalesce(tie.stake, 1) >= 0.3 THEN 'subsidiary' END, 'owner']
          WHEN 'BRANCH_OF' THEN ['head_office', 'branch']
          WHEN 'SUPPLIES' THEN [null, 'supplier']
          ELSE ['related', 'related']
        END[toInteger((startNode(tie) = far) <> $upstream)] AS kind
      WHERE kind IN $kinds
      RETURN {hop: hop, near: near, far: far, tie: tie, issued: issued, amount: amount, currency: currency, kind: kind}
      ORDER BY [i IN range(0, size($kinds) - 1) WHERE $kinds[i] = kind][0],
        coalesce(amount, 0) DESC, coalesce(tie.stake, 0) DESC, far.uid, near.uid
    }] |
    [seen IN [COLLECT { UNWIND walk.seen + [link IN links | link.far] AS party RETURN DISTINCT party LIMIT $limit + 2 }] |
    [fresh IN [seen[size(walk.seen)..$limit + 1]] |
    [hubs IN [[party IN fresh WHERE hop < $depth AND NOT party:Government AND
      CASE WHEN COUNT { (party)--() } > 500 THEN [ties IN [COUNT {
        MATCH (party)-[tie:GUARANTEES|OWNS|BRANCH_OF|SUPPLIES|RELATED_TO]-()
        WHERE tie.known_from <= $as_of AND coalesce(tie.until > $as_of, true)
        RETURN tie LIMIT $limit + 501
      }] | ties > 500 AND ties > $limit][0] END]] | {
      frontier: [party IN fresh WHERE size(seen) <= $limit + 1 AND NOT (party:Government OR party IN hubs)],
      seen: seen[..$limit + 1],
      folded: walk.folded + hubs,
      // Every link to a party within the limit, so that no sum is short.
      links: walk.links + CASE WHEN size(seen) <= $limit + 1 THEN links
        ELSE [kept IN [seen[..$limit + 1]] | [link IN links WHERE link.far IN kept]][0] END,
      cut: size(seen) > $limit + 1
    }][0]][0]][0]][0]
  END) AS walk
// The first link into a party is its step on a shortest route. The origin's row has no such link.
WITH [{far: origin, hop: 0}] + walk.links AS followed, walk.folded AS hubs, walk.cut AS cut
UNWIND range(0, size(followed) - 1) AS place
WITH place, followed[place] AS link, followed[place].far IN hubs AS folded, cut
WITH link.far AS party, folded, cut, collect(link) AS links, min(place) AS first
ORDER BY first
WITH party, folded, cut, links, links[0] AS step,
  [link IN links WHERE link.near = links[0].near AND link.kind = links[0].kind] AS parallel
WITH *, COLLECT {
  UNWIND [link IN parallel WHERE link.amount IS NOT NULL] AS link
  WITH coalesce(link.currency, 'CNY') AS currency, sum(link.amount) AS amount
  RETURN {currency: currency, amount: amount} ORDER BY currency <> 'CNY', currency
} AS sums
RETURN step.hop AS hops, party.name AS name, step.kind AS kind,
  CASE WHEN $upstream AND step.hop > 0 THEN {
    guarantor: 'guaranteed', head_office: 'branch', owner: 'investee', guaranteed: 'guarantor',
    subsidiary: 'parent', branch: 'head_office', supplier: 'customer', related: 'related'
  }[step.kind] ELSE step.kind END AS role,
  step.near.name AS through, CASE WHEN step.hop > 0 THEN size(parallel) END AS link_count,
  sums[0].amount AS amount, sums[0].currency AS currency, sums[1..] AS other_amounts, step.tie.stake AS stake,
  COLLECT { MATCH (party)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS defaulted,
  folded, cut, party.uid AS uid,
  [link IN links WHERE link.hop > 0 | {
    near: link.near.uid, kind: link.kind, relation: type(link.tie), amount: link.amount, stake: link.tie.stake,
    currency: link.currency, bond: endNode(link.issued).id,
    date: toString(link.tie.known_from), source: link.tie.source
  }] AS steps,
  CASE WHEN $draw THEN COLLECT {
    UNWIND links AS link
    UNWIND [link.near, link.tie, endNode(link.issued), link.issued, link.far] AS part
    WITH part WHERE part IS NOT NULL RETURN part
  } END AS drawing
