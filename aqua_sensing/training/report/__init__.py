"""The pages of datasets, training runs and evaluations."""
