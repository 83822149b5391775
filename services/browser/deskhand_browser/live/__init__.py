"""The live view, in which the owner signs in or watches a run."""
