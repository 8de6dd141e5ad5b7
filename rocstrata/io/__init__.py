"""From files to checked cases."""
