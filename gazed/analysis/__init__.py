"""After the session: the time grid, offline events, trials and scores."""
