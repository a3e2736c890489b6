"""From what the files claim to the graph that they describe together."""
