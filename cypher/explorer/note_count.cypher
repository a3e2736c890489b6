// Notes are only ever added, so their number changes with each.
MATCH (note:Note)
RETURN count(note) AS notes
