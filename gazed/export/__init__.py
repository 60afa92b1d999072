"""Writing recordings for other tools."""
