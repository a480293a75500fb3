import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import tempomine as tm
from tempomine.series import paa, sax, to_sequences
from tests.oracles import spectral as oracle


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=30), st.integers(1, 30))
def test_means_follow_the_definition(x, segments):
    segments = min(segments, len(x))
    assert_allclose(paa(x, segments), oracle.paa(x, segments), atol=1e-9)


def test_means_along_an_axis_keep_float32_and_keep_nan_local():
    x = np.arange(28, dtype=np.float32).reshape(7, 4)
    x[0, 0] = np.nan
    means = paa(x, 3, axis=0)
    assert (means.dtype, np.isnan(means).sum()) == (np.float32, 1)
    assert_allclose(means[:, 2], oracle.paa(x[:, 2].tolist(), 3), rtol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, 1e9), (1e200, 0)])
def test_symbols_are_quantiles_of_the_normalised_means_at_any_scale(scale, offset):
    x = np.random.default_rng(0).normal(size=(20, 50)).cumsum(axis=1)
    expected = (stats.norm.cdf([oracle.paa(row, 7) for row in stats.zscore(x, 1)]) * 5).astype(int)
    assert_array_equal(sax(x * scale + offset, 7, 5), expected)


def test_constants_and_means_on_a_breakpoint_take_the_higher_symbol():
    assert sax([0.1] * 6, 2, 4).tolist() == sax([0.1, 0.7] * 4, 2, 4).tolist() == [2, 2]
    assert sax([5, 6], 2, 4, normalize=False).tolist() == [3, 3]


@pytest.mark.parametrize("alphabet", [2, 5, 32, 33])
def test_a_batch_has_the_symbols_of_each_series_alone(alphabet):
    X = np.random.default_rng(0).normal(size=(300, 40))
    X[0], X[1, : alphabet - 1] = 0, tm.series.sax_breakpoints(alphabet)
    expected = [sax(x, 40, alphabet, normalize=False) for x in X]
    assert_array_equal(sax(X, 40, alphabet, normalize=False), expected)


def test_a_planted_shape_is_mined():
    shapes = np.repeat([0, 3, -3], 10) + np.random.default_rng(0).normal(0, 0.1, (50, 30))
    found = tm.mine(to_sequences(shapes, alphabet=3, collapse=True), 50, kind="maximal")
    assert [str(pattern) for pattern in found] == ["<bca>"]


def test_windows_of_several_channels_and_lengths():
    pumps = [[[1, 2, 3, 2, 1], [5, 4, 3, 4, 5]], [[2, 1], [1, 2]]]
    db = to_sequences(tm.SeriesSet(pumps, ["p", "q"], ["x", "y"]), alphabet=2, window=2, step=3)
    assert list(db.ids) == ["p@0", "p@3", "q@0"]
    assert db[1] == db[2] == (("x=b", "y=a"), ("x=a", "y=b"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paa([1, 2], 3), "only 2 values"),
        (lambda: paa([], 1), "empty"),
        (lambda: sax([1, np.nan], 1, 2), "missing"),
        (lambda: sax([1, 2], 1, 1), "alphabet"),
        (lambda: to_sequences([1, 2], window=3), "only 2 values"),
        (lambda: to_sequences([1, 2], step=1), "needs window"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(tm.InputError, match=message):
        call()
