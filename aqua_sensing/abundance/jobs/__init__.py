"""One function for each command that works on surveys."""
