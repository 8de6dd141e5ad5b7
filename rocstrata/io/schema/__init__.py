"""Step 1: the rules that give each column its role, or ask. `resolve.py` lists them."""
