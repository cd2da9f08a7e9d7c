"""Generalized Notation Notation (GNN): categorical models as Markdown files."""
