"""From a model's class and its parts to one graph."""
