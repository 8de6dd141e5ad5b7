"""The design of soft labels, whose variance comes from a bootstrap of patients and any runs."""
