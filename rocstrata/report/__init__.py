"""The report, its one table model, and a writer per format."""
