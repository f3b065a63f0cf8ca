"""Learning importance through a conditional lexicographic order. Start at `learner`."""
