"""Nodes that find and follow fish in sonar, for a vehicle, a pond survey or a replay."""
