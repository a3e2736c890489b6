// The store's format version, and a number that grows whenever its facts change. No row: nothing was loaded.
MATCH (s:Store:CreditGraph)
RETURN s.format AS format, s.revision AS revision
