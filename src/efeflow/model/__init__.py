"""The validated categorical model, and its file formats."""
