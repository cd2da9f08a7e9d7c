"""The steps of the mismatch study."""
