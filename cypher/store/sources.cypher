// Every file that was loaded, or is on its way in or out.
MATCH (s:Source:CreditGraph)
RETURN properties(s) AS source
ORDER BY s.name, s.id
