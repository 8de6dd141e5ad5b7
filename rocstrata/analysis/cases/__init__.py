"""The design of independent or clustered cases, with any runs, and its optional analyses."""
