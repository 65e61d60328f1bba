"""The only importer of torch and ultralytics."""
