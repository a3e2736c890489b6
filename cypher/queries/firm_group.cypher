// A firm's group and ultimate controller
//
// A firm's parent is its largest owner with 30% or more, or else its stated controller. The group's
// `head` is the highest parent below the state, so that firms under one 国资委 are not one group; the
// `controller` is the head, or the state owner above it. Where parents form a ring, the member with
// the first id is the head. `look_through` is the head's share of each member: stakes multiplied
// along every route that carries at least 0.001%, and added. It is empty where no stake is known.
// A group is followed through 24 levels.
//
// $firm: firm | Any member of the group.
// $as_of: date = today | Use only stakes known and in force on this day.
// $draw: flag = true | Also return each member's node and its parent's stake.
UNWIND $firm AS wanted
MATCH (firm:CreditGraph)
WHERE firm.uid IN [wanted, 'Company:' + wanted] AND firm.known_from <= $as_of AND NOT firm:Government
// Climb until there is no parent, the state is reached, or a parent repeats.
WITH reduce(line = [firm], hop IN range(1, 24) |
  CASE WHEN size(line) < hop OR line[-1] IN line[..-1] THEN line ELSE line + COLLECT {
    WITH line[-1] AS child
    MATCH (child)<-[o:OWNS]-(parent:CreditGraph)
    WHERE parent <> child AND o.known_from <= $as_of AND coalesce(o.until > $as_of, true) AND (o.stake >= 0.3 OR o.controls)
    RETURN parent ORDER BY coalesce(o.stake, 0) DESC, parent.uid LIMIT 1
  } END) AS line
WITH line, [i IN range(0, size(line) - 2) WHERE line[i] = line[-1]][0] AS ring
WITH DISTINCT CASE WHEN line[-1]:Government THEN line[-1] END AS state, CASE
  WHEN ring IS NOT NULL THEN COLLECT { UNWIND line[ring..] AS member RETURN member ORDER BY member.uid }[0]
  WHEN line[-1]:Government THEN line[-2]
  ELSE line[-1]
END AS head
// Descend through the firms whose parent is already a member.
WITH state, head, reduce(found = [{firm: head, level: 0}], level IN range(1, 24) |
  CASE WHEN found[-1].level < level - 1 THEN found ELSE found + COLLECT {
    UNWIND [member IN found WHERE member.level = level - 1 | member.firm] AS above
    MATCH (above)-[:OWNS]->(child:CreditGraph)
    WHERE child <> head
    WITH DISTINCT above, child
    WITH above, child, COLLECT {
      MATCH (child)<-[o:OWNS]-(parent:CreditGraph)
      WHERE parent <> child AND o.known_from <= $as_of AND coalesce(o.until > $as_of, true) AND (o.stake >= 0.3 OR o.controls)
      RETURN o ORDER BY coalesce(o.stake, 0) DESC, parent.uid LIMIT 1
    }[0] AS control
    WHERE startNode(control) = above
    RETURN {firm: child, level: level, control: control}
  } END) AS members
WITH state, head, members, reduce(rounds = [[{firm: head, share: 1.0}]], hop IN range(1, 24) | rounds + [COLLECT {
  UNWIND rounds[-1] AS held
  WITH held.firm AS owner, held.share AS share
  MATCH (owner)-[o:OWNS]->(owned)
  WHERE owned <> head AND owned <> owner AND share * o.stake >= 1e-5
    AND o.known_from <= $as_of AND coalesce(o.until > $as_of, true)
  RETURN {firm: owned, share: share * o.stake}
}]) AS rounds
CALL (members, rounds) {
  UNWIND [members] + rounds AS entries
  UNWIND entries AS entry
  RETURN entry.firm AS member, min(entry.level) AS level, collect(entry.control)[0] AS control,
    CASE WHEN count(entry.share) > 0 THEN sum(entry.share) END AS look_through
}
WITH * WHERE level IS NOT NULL
RETURN member.name AS name, level, startNode(control).name AS parent, control.stake AS stake, look_through,
  head.name AS head, coalesce(state, head).name AS controller,
  COLLECT { MATCH (member)-[d:DEFAULTED]->(event) WHERE d.known_from <= $as_of RETURN event.date ORDER BY event.date }[0] AS defaulted,
  member.uid AS uid, head.uid AS head_uid,
  CASE WHEN $draw THEN [part IN [control, member] WHERE part IS NOT NULL] END AS drawing
ORDER BY head_uid, level, name
