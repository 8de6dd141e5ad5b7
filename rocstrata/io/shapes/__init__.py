"""Step 2: from a schema to the checked data."""
