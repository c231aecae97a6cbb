"""Reading English and Japanese: which of them a text is in, and its dates, numbers and words."""
