"""The sections of a summary of soft labels."""
