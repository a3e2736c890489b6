// Enter some gates of the writers' lock. The constraint on uid locks each until the transaction ends; no node stays.
UNWIND $gates AS gate
MERGE (n:CreditGraph {uid: 'Lock:gate ' + gate})
DELETE n
