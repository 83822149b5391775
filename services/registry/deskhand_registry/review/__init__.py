"""The rules that every submission is held to. They are a filter: what a package can do is settled by the guards."""
