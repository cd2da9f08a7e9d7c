"""Scores, intervals, paired tests and calibration."""
