"""The bundled sonar network: its design, training data, training and scoring."""
