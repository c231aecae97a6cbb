"""Reading users' files and code, and writing files so that nothing of theirs is lost."""
