// Make the names of what a run adds known beforehand. Their first use would be a commit that declares nothing.
CALL db.createLabel('Run')
CALL db.createRelationshipType('SCORED')
CALL db.createProperty('declared')
CALL db.createProperty('changes')
