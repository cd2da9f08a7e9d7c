"""The steps of the AIDE study. Each has a module of its own, so that an edit re-runs little."""
