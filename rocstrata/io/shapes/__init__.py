"""A Sheet to checked cases: one module per table shape, and the column roles."""
