"""Compare ROC curves across strata, models and readers.

Start with `compare` for a table of results, `estimate` and `compare_scores` for arrays, and
`make_scorer` for scikit-learn. `load_example` gives data to try them on.
"""

# The public names are those of __init__.pyi. Each is imported on first use, for a quick start.
import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# The estimator needs scikit-learn, which a star import must not require.
__all__ = sorted(set(_names) - {"ReliabilityEstimator", "__version__"})
