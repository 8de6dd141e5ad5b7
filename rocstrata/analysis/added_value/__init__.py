"""The command `added-value`: a base and an extended logistic model of the same cases."""
