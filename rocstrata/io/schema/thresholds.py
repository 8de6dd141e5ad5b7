"""Every number that the rules use."""

# How much is looked at, so that a wide or long table stays quick.
COLUMNS_SEEN = 100
COLUMNS_COMPARED = 200  # with each other
COLUMNS_CROSSED = 8  # in pairs
SCORES_SEEN = 20
ROWS_SEEN = 2000
ROWS_SUMMED = 200  # to tell whether columns are one model's classes
ROWS_MATCHED = 50  # against a pattern
ROWS_COUNTED = 200_000  # for copies
MOST_CHOICES = 12

# Evidence
FEWEST_ROWS = 20  # fewer tell nothing by their cells alone
FEWEST_IN_A_CLASS = 5
MOST = 0.8  # of the rows, labels or classes
NEARLY_ALL = 0.95  # the rest may be slips
ROUNDING = 0.006  # of a probability with two decimals
ROUNDING_OF_SUM = 0.011  # of two such
ROUNDING_OF_WEIGHTS = 0.0101  # of the sum of a case's lesion weights
SINGLE_PRECISION = 1e-7
DECIMALS = 12  # to which 1 − p is rounded, so that its ties stay ties

# How a column performs. Of columns of pure noise in 200 cases, 99% have an area that lies within
# both of these of 0.5.
CHANCE = 0.5
NEAR_CHANCE = 0.12
STANDARD_ERRORS = 2.6
AS_WELL = 0.05  # a rival truth's area is at most this much below the truth's
WEAK, FAR_WEAKER = 0.2, 0.1  # an area this near to chance, and this far below the others
FEWEST_TO_SEPARATE = 60  # cases
TOUCHING = 0.05  # of a score's range: the most that lies between the sides of a cut
AGREEING = 0.4  # the correlation of two reference standards

# Truths
LABELS_OF_A_TRUTH = 3  # yes, no and uncertain
MOST_LABELS = 6  # of a column that is offered as the truth
FEWEST_FINDINGS = 4  # a column named `disease` with fewer values is a truth
LABELS_OF_A_FINDING = 4  # yes, no, uncertain and blank
MANY_BLANKS = 1 / 3

# Scores
FEWEST_FEATURES = 4  # so many measurements beside a named score make a table of features
NARROW = 1 / 4  # of the range of a named probability
PERCENT = 100
SURE_ENOUGH = 0.6  # a few scores above this may just be high, and no winner's confidence
FEW_SCORES = 30

# Rows that belong together
FILLED = 0.6  # of the grid of cases and conditions
COMES_AGAIN = 1.2  # rows for each case
ROWS_PER_RUN = 4  # at least
ROWS_PER_LEVEL = 5  # of a column under which the cases come again
MOST_FOLDS = 100
FEWEST_CLUSTERS = 10
MANY_CLUSTERS = 20
SMALL_CLUSTER = 10  # rows
LARGEST_CLUSTER = 1 / 4  # of the rows; beyond it, a measurement that is 0 for most
NO_ACCIDENT = -14  # the log of the chance that so many groups hold one class each
MOST_COPIES = 100
FEWEST_CHANGES = 6  # in a list of truths that is no plain pattern

# Counts and weights
COLUMNS_OF_COUNTS = 8  # at most, in a table of counts
ROWS_OF_COUNTS = 4  # at least
FULL_GRID, ROWS_OF_GRID = 0.75, 6
LIGHTEST_BODY, BODY_RANGE = 25, 8  # a median in kg, and the heaviest over the lightest

# Follow-up
MANY_TIMES = 30
SHORTER = 0.2  # how far the area of the times lies from 0.5
EARLIEST_EVENT = 1 / 10  # of the median time without an event
