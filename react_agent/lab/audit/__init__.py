"""Finding out which tools a model mixes up."""
