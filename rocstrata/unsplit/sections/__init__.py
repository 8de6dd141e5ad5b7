"""From estimates to a data table, its printed form, its finding and its figure."""
