"""Experiments on a user's own model: named agents in a closed loop, over a grid of conditions."""
