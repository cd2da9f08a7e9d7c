"""The steps of the hybrid study."""
