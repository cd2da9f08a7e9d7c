"""The steps of the action study."""
