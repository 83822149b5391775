"""The tools behind `run.decide` and `run.handleItems`. Only a routine calls them."""
