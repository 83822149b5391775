"""The pages about teams."""
