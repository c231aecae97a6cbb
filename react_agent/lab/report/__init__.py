"""An experiment's results as tables, sentences and a page."""
