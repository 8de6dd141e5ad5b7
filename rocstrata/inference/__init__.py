"""Intervals and tests for any measure. This package knows no measure by name.

One p-value passes through these modules, in this order:

    sample          the cases, ranked by score, with their clusters and weights
    formula         a measure's value on one sample, with each case's influence
    average         means over findings, runs, imputations and refitted models
    estimate        what those two have in common: variance, errors, pivot and interval
    method          the rule of 10 errors, which chooses classical or small-sample
    rules, pivots   the distance of an estimate from a true value, on either basis
    comparison      the choice of a test for two estimates
    difference      that test's statistic and interval
    public          the results that users get from the functions of arrays

Other designs have a module each: `readers` (Obuchowski-Rockette), `u_statistics` (iMRMC), `sites`
(random effects) and `omnibus` (several estimates at once).
"""
