"""Moved to `distributions`."""

from rocstrata.inference.distributions import bivariate_cdf as bivariate_cdf
from rocstrata.inference.distributions import density as density
