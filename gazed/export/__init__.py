"""Recordings for other tools: as CSV, BIDS and ASC files, and as the objects of MNE and pymovements."""
