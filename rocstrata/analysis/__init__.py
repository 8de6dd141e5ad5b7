"""Step 3: from checked cases to `Results`. Nothing here prints."""
