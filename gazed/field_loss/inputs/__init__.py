"""Labelled trials, from recordings, tables of fixations or simulated observers."""
