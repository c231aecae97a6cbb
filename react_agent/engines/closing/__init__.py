"""The closing request: one more thing that the host asks the model, after its answer."""
