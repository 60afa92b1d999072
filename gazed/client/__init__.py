"""The script's side: a connection to the daemon. It installs without the daemon's libraries."""
