// Whether any file was exported after the day $as_of.
RETURN EXISTS { (s:Source:CreditGraph) WHERE s.exported > $as_of } AS later
