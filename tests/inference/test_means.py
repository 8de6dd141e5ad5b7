"""What a mean of estimates has, and has not."""

import numpy as np
import pytest

from rocstrata import Estimate, compare_scores, estimate
from validation.internals import core


@pytest.fixture
def findings(rng):
    truth = rng.random((200, 3)) < 0.4
    return truth, *(rng.normal(size=(2, 200, 3)) + truth)


def test_a_mean_has_no_table_of_its_own(findings):
    truth, x, _ = findings
    macro = estimate(truth, x)
    assert isinstance(macro, Estimate)
    assert not any(hasattr(core(macro), name) for name in ("tally", "statistic", "gradient"))
    positives = [leaf.tally.table[1].sum() for leaf in core(macro).leaves]
    assert positives == truth.sum(axis=0).tolist()


def test_a_mean_can_be_taken_within_some_cases(findings):
    truth, x, _ = findings
    some = np.arange(200) < 120
    part, direct = core(estimate(truth, x)).within(some), estimate(truth[some], x[some])
    assert (part.value, part.se) == pytest.approx((direct.value, direct.se))


def test_two_means_leave_out_the_same_columns(findings):
    truth, x, y = findings
    y[:, 2] = np.nan
    result = compare_scores(truth, x, y)
    assert result.value_x == estimate(truth[:, :2], x[:, :2]).value
    assert "the mean leaves out 'column 2'" in result.reason
