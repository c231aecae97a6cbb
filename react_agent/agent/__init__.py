"""Options in, Run out: the one place that picks the toolsets, the model and the engine."""
