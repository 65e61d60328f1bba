"""One short function per job, showing its stages in order."""
