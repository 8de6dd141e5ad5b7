"""From cases to a report: one module per question."""
