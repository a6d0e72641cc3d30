import numpy as np
import pytest

from plystack.validation.bootstrap import central_range, resampled_means


def test_copies_of_a_row_in_its_group_add_no_certainty():
    values = np.random.default_rng(0).normal(size=(40, 1))
    copied = resampled_means(values.repeat(25, axis=0), np.arange(40).repeat(25))
    np.testing.assert_allclose(copied, resampled_means(values, np.arange(40)))


@pytest.mark.parametrize("groups", [200, 20_000])
def test_the_spread_is_the_standard_error_of_the_known_values(groups):
    values = np.random.default_rng(0).normal(5, 1, (groups, 2))
    values[::2, 1] = np.nan
    draws = resampled_means(values, np.arange(groups))
    assert draws.mean(axis=0) == pytest.approx(np.nanmean(values, axis=0), abs=0.02)
    assert draws.std(axis=0) == pytest.approx(np.sqrt([1 / groups, 2 / groups]), rel=0.15)


def test_the_interval_holds_the_true_mean_nine_times_in_ten_on_only_six_groups():
    draws = resampled_means(np.random.default_rng(0).normal(size=(6, 1000)), np.arange(6))
    low, high = np.array([central_range(column, 6) for column in draws.T]).T
    assert 0.86 < np.mean((low < 0) & (high > 0)) < 0.94
