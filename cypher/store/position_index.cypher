// A fund's new list ends its last one, which is found by its day among years of lists.
CREATE INDEX position_day IF NOT EXISTS FOR ()-[r:HOLDS]-() ON (r.known_from)
