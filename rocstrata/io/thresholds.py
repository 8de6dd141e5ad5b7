"""The numbers that several rules for columns use."""

# How much is looked at, so that a wide or long table stays quick.
COLUMNS_SEEN = 100
COLUMNS_CROSSED = 8  # in pairs
SCORES_SEEN = 20
ROWS_SEEN = 2000
ROWS_SUMMED = 200  # to tell whether columns are one model's classes
ROWS_MATCHED = 50  # against a pattern
MOST_CHOICES = 12  # in a question
MOST_LABELS = 6  # of a column that is offered as the truth, or listed in a question

# Evidence
ENOUGH = 10  # fewer rows, or fewer different values, are no evidence of anything
FEWEST_ROWS = 20  # fewer tell nothing by their cells alone
FEWEST_IN_A_CLASS = 5
MOST = 0.8  # of the rows, labels or classes
NEARLY_ALL = 0.95  # the rest may be typing errors
COMES_AGAIN = 1.2  # rows for each case
ROUNDING = 0.006  # of a probability with two decimals
CHANCE = 0.5  # the area of noise
STANDARD_ERRORS = 2.6  # 99% of columns of noise have an area within so many of chance
