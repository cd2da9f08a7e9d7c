"""The steps of the experiments study."""
