"""What every node is built on: parameters, topics, messages and lossless replay."""
