"""The tools that operate Deskhand itself, through its public API."""
