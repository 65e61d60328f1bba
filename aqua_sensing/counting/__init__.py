"""Fish in sonar: from pings to tracks, counts and their report."""
