"""Teams. A member's part in a team's run is a run of its own, which rests between its turns."""
