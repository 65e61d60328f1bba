"""Videos and image folders, from cameras or exported from a sonar."""
