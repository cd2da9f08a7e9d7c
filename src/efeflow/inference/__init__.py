"""Beliefs, free energies, planning and learning: arrays in, arrays out."""
