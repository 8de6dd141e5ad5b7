"""Step 1: what each column means, and why."""
