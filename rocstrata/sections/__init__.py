"""Step 4: from `Results` to tables, sentences and figures. Nothing here computes a statistic."""
