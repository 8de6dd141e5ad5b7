"""Each paper's whole experiment, from features and truths alone."""
