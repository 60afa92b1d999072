"""Training a model, validating it on unseen people, and showing the results."""
