"""Finding recordings, and opening them with their site."""
