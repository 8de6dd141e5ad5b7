"""What builds the manual and the examples. Nothing here is a check."""
