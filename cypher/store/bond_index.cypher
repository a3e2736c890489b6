// Bonds are looked up by code.
CREATE INDEX bond_code IF NOT EXISTS FOR (n:Bond) ON (n.code)
