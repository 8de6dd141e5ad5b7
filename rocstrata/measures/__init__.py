"""Sample -> Estimate: one module per family of measures, and the registry."""
