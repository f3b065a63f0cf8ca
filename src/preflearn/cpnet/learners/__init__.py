"""The parts of `preflearn.cpnet.learn`."""
