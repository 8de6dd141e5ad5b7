"""Symbols with a subscript, which each format sets in its own way."""

# The product's own text marks a subscript with a private-use character, so that nothing which
# users type, such as an underscore, is ever taken for markup.
SUBSCRIPT = "\U000f0001"
A_Z = f"A{SUBSCRIPT}z"
D_A = f"d{SUBSCRIPT}a"
