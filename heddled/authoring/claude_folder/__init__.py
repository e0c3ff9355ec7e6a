"""Importing the agents, commands and skills of a `.claude` folder, or skills by themselves."""
