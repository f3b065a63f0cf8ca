"""Speed and accuracy figures, each beside its baseline from the same run."""
