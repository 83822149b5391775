"""The JavaScript that Deskhand keeps in each page, to read it and to find its elements."""
