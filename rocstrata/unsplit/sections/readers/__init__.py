"""The sections of a reader study."""
