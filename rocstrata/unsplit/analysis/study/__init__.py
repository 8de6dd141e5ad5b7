"""The study of soft references."""
