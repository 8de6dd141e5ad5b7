"""ROC models, and the intervals and tests that are built once on top of them."""
