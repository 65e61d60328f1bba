"""The summaries, plots and pages of stock estimates."""
