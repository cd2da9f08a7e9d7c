"""The four agents of PlanningEFEMix."""
