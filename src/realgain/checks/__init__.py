"""The checklist: each line has its evidence or is unchecked, and each warning has a remedy."""
