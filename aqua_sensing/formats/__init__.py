"""One file per format: bytes in, frames out."""
