"""The nodes that count fish and survey a pond or cage."""
