"""The design of a reader study: modalities, or a model and a panel, over readers and cases."""
