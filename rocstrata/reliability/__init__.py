"""Local reliability, its bins, and the decision models and splits of the two papers."""
