"""The one way from the graph to a model: a task's cases, labels, splits, features and graph."""
