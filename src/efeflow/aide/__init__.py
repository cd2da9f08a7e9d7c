"""AIDE: evaluation reports from histories of text."""
