"""Teams across computers. A host keeps the team, and each guest keeps a replica of it and calls the host."""
