"""PlanningEFEMix: the environment, the agents, the mixer and its explanations."""
