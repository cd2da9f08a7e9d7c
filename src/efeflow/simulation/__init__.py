"""Worlds, random streams and the closed loop."""
