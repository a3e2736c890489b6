"""The model of time to default that stands around every learner of a forward task."""
