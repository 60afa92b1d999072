"""The steps that every format goes through: loading, a check that it makes sense, and degrees."""
