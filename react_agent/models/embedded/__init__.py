"""A model that runs on this machine, in llama.cpp."""
