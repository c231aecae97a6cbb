"""Many questions, concurrent and resumable. The lab runs on this too."""
