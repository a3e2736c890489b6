// Delete the nodes that no file speaks of any more.
UNWIND $uids AS uid
MATCH (n:CreditGraph {uid: uid})
DETACH DELETE n
