"""The papers' networks, assembled from their own blocks and those of Ultralytics."""
