"""The workbench: an experiment and an agent, live in the owner's browser."""
