"""BIDS eye-tracking recordings."""
