"""Compare ROC curves across strata, models and readers.

The public names are those of `__init__.pyi`. Each is imported on first use, so that the command
starts quickly.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# The estimator needs scikit-learn, which a star import must not require.
__all__ = sorted(set(_names) - {"ReliabilityEstimator", "__version__"})
