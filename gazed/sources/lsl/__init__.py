"""Gaze from another make of tracker, through its Lab Streaming Layer app."""
