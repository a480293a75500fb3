"""Small inputs on which libraries go wrong. The answers are by enumeration or in high precision."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tempomine import InputError
from tempomine.markov import CategoricalHMM, GaussianHMM, ImpossibleSequenceError
from tests.markov.hmm.models import ready

PLAIN = [0.6, 0.4], [[0.8, 0.2], [0.3, 0.7]], [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]]
ONE_WAY = [1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0, 1]]


def fitted(parameters, sequences, **options):
    model = CategoricalHMM.from_parameters(*parameters, **{"n_iter": 1} | options)
    return model.fit([x for sequence in sequences for x in sequence], list(map(len, sequences)))


def assert_parameters(model, start, matrix, emissions):
    assert_allclose(model.startprob_, start, 1e-9)
    assert_allclose(model.transmat_, matrix, 1e-9)
    assert_allclose(model.emissionprob_, emissions, 1e-9)


@pytest.mark.parametrize(
    ("matrix", "emissions", "x", "log_likelihood", "best", "last"),
    [
        (
            [[0.5, 0.5], [0, 1]],
            [[0.1, 0.4, 0.5], [0.9, 0.1, 0]],
            [0] * 300 + [2],
            -899.4128292467573,
            -899.4128292467573,
            [1, 0],
        ),
        (
            [[0.99, 0.01], [0, 1]],
            [[0.1, 0.9], [0.9, 0.1]],
            [0] * 400 + [1] * 800,
            -1017.3715389881808,
            -1017.3728024122275,
            [0.9987373737373737, 0.0012626262626262627],
        ),
    ],
)
def test_a_state_that_underflows_comes_back(matrix, emissions, x, log_likelihood, best, last):
    model = CategoricalHMM.from_parameters([1, 0], matrix, emissions)
    assert_allclose([model.score(x), model.decode(x)[0]], [log_likelihood, best], 1e-11)
    assert not model.predict(x).any()
    assert_allclose(model.predict_proba(x)[[0, len(x) // 2, -1]], [[1, 0], [1, 0], last], 0, 1e-11)
    stream = model.online_filter()
    for first in range(0, len(x), 70):
        filtered = stream.update(x[first : first + 70])
    assert_allclose([stream.log_likelihood, *filtered[-1]], [log_likelihood, *last], 1e-11)


def test_a_far_outlier():
    model = GaussianHMM.from_parameters([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], [0, 3], [1, 1])
    x = [0.1, 2.9, 60.0, 0.2]
    assert_allclose([model.score(x), model.decode(x)[0]], [-1632.8279140452103, -1633.034067870121])
    assert model.predict(x).tolist() == [0, 1, 1, 0]
    smoothed = [0.8944306475564838, 0.014888184450519766, 9.589320360444024e-77, 0.9250970682618791]
    filtered = [0.9852259683067269, 0.10786416456105473, 2.298329724735461e-77, 0.9250970682618791]
    assert_allclose(model.predict_proba(x)[:, 0], smoothed)
    assert_allclose(model.filter(x)[:, 0], filtered)
    assert np.isfinite(model.fit(x).score(x))


def test_an_impossible_sequence_is_named_with_its_position():
    model = CategoricalHMM.from_parameters(*ONE_WAY)
    x, lengths = [0, 0, 1, 1, 0, 1, 0], [4, 3]
    assert_allclose(model.score_sequences(x, lengths), [-1.3862943611198906, -np.inf])
    for method in (model.decode, model.predict_proba, model.filter, model.forecast, model.fit):
        with pytest.raises(ImpossibleSequenceError, match="sequence 1 has probability 0") as caught:
            method(x, lengths)
        assert (caught.value.sequence, caught.value.position) == (1, 2)
        assert "position 2" in str(caught.value)
    assert_parameters(model, *ONE_WAY)
    assert_parameters(fitted(ONE_WAY, [x[:4]]), *ONE_WAY)


def test_a_starved_gaussian_keeps_its_values():
    model = GaussianHMM.from_parameters([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [0, 1000], [1, 1])
    x = [-1.0, 0.0, 1.0, 2.0]
    model.fit(x)
    assert_allclose([model.means_.ravel(), model.covars_.ravel()], [[0.5, 1000], [1.25, 1]])
    assert_allclose(model.score(x), -6.12204123544711)


def test_an_unknown_symbol_is_named_or_skipped():
    with pytest.raises(InputError, match=r"symbol 3 .*position 1"):
        CategoricalHMM.from_parameters(*PLAIN).score([0, 3, 1])
    lenient = CategoricalHMM.from_parameters(*PLAIN, unknown="missing")
    assert_allclose(lenient.score([0, 3, 1]), -2.120263536200091)


@pytest.mark.parametrize(
    ("x", "log_likelihood", "best", "path", "smoothed", "filtered"),
    [
        (
            [0, None, None, 2, 1],
            -3.3887748617,
            -5.1488496346,
            [0, 0, 0, 1, 1],
            [0.88, 0.66666666667, 0.48, 0.22666666667, 0.41333333333],
            [0.9, 0.75, 0.675, 0.22666666667, 0.41333333333],
        ),
        (
            [0, 1, 2, 2],
            -4.4104261092,
            -5.4365317071,
            [0, 0, 1, 1],
            [0.84444444444, 0.51851851852, 0.13333333333, 0.11111111111],
            [0.9, 0.75, 0.25714285714, 0.11111111111],
        ),
        (
            [0, 1, 1, 2, 2, 2],
            -6.3845071352,
            -7.7311486304,
            [0, 0, 0, 1, 1, 1],
            [0.8736, 0.64, 0.4176, 0.0952, 0.0496, 0.0832],
            [0.9, 0.75, 0.675, 0.22666666667, 0.10508474576, 0.0832],
        ),
        (
            [0, 2, 1],
            -3.611918413,
            -4.702562532,
            [0, 1, 1],
            [0.8, 0.33333333333, 0.46666666667],
            [0.9, 0.33333333333, 0.46666666667],
        ),
    ],
)
def test_smoothing_looks_ahead_and_filtering_does_not(
    x, log_likelihood, best, path, smoothed, filtered
):
    model = CategoricalHMM.from_parameters(*PLAIN)
    assert_allclose([model.score(x), model.decode(x)[0]], [log_likelihood, best], 1e-9)
    assert model.predict(x).tolist() == path
    assert_allclose(
        [model.predict_proba(x)[:, 0], model.filter(x)[:, 0]], [smoothed, filtered], 1e-9
    )


@pytest.mark.parametrize(
    ("parameters", "sequences", "before", "after"),
    [
        pytest.param(
            [
                [0.5, 0.5, 0],
                [[0.7, 0.3, 0], [0.4, 0.6, 0], [0.2, 0.3, 0.5]],
                [[0.8, 0.2], [0.3, 0.7], [0.5, 0.5]],
            ],
            [[0, 0, 1, 1, 0]],
            -3.4949758951,
            [
                [0.75773818859, 0.24226181141, 0.0],
                [
                    [0.59509272108, 0.40490727892, 0.0],
                    [0.39532153794, 0.60467846206, 0.0],
                    [0.2, 0.3, 0.5],
                ],
                [[0.79950958406, 0.20049041594], [0.35652849372, 0.64347150628], [0.5, 0.5]],
            ],
            id="state_never_visited",
        ),
        pytest.param(
            PLAIN,
            [[0, None, None, 2, 1]],
            -3.3887748617,
            [
                [0.88, 0.12],
                [[0.63905325444, 0.36094674556], [0.19847328244, 0.80152671756]],
                [
                    [0.57894736842, 0.27192982456, 0.14912280702],
                    [0.081081081081, 0.3963963964, 0.52252252252],
                ],
            ],
            id="missing_categorical",
        ),
        pytest.param(
            PLAIN,
            [[0], [2, 2, 1], [0, 1, 0, 0, 2]],
            -9.4681530108,
            [
                [0.6427672956, 0.3572327044],
                [[0.78749590835, 0.21250409165], [0.23340136054, 0.76659863946]],
                [
                    [0.67329889186, 0.22314620984, 0.10355489831],
                    [0.091799591607, 0.22079843745, 0.68740197094],
                ],
            ],
            id="ragged",
        ),
        pytest.param(
            [
                [1, 0, 0],
                [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]],
                [[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]],
            ],
            [[0, 0, 1, 1, 0, 0], [0, 1, 1, 0]],
            -5.812391302,
            [
                [1.0, 0.0, 0.0],
                [
                    [0.36562702012, 0.63437297988, 0.0],
                    [0.0, 0.46901134663, 0.53098865337],
                    [0.0, 0.0, 1.0],
                ],
                [
                    [0.88090651756, 0.11909348244],
                    [0.21342329406, 0.78657670594],
                    [0.73111219779, 0.26888780221],
                ],
            ],
            id="preset_parameters_overwritten",
        ),
    ],
)
def test_one_update(parameters, sequences, before, after):
    model = fitted(parameters, sequences)
    assert_allclose(model.monitor_.history, [before], 1e-9)
    assert_parameters(model, *after)


def test_single_answers():
    model = CategoricalHMM.from_parameters(*PLAIN)
    log_prob, path = model.decode([0, 1, 2, 2], algorithm="map")
    assert (log_prob, path.tolist()) == (pytest.approx(-1.0867397457300614), [0, 0, 1, 1])
    assert_allclose(model.forecast_observations([0, 1, 1, 2, 2, 2]), [[0.2708, 0.3, 0.4292]])
    assert_allclose(model.score_path([0, 2, 1], [0, 0, 1]), -6.360790608600273)
    scores = model.score_sequences([0, 2, 2, 1, 0, 1, 0, 0, 2], [1, 3, 5])
    assert_allclose(scores, [-0.9162907318741551, -3.324236340526027, -5.227625938425504])


def test_counting():
    model = CategoricalHMM().fit([0, 0, 1, 1, 1, 0, 1], [3, 4], states=[0, 0, 1, 1, 1, 0, 0])
    assert_parameters(model, [0.5, 0.5], [[2 / 3, 1 / 3], [0.5, 0.5]], [[0.75, 0.25], [0, 1]])
    assert model.monitor_.converged


def test_running_out_of_iterations_is_not_converging():
    x = [[0, 2, 1, 1, 2, 0, 0, 1, 2, 2, 0, 0]]
    assert not fitted(PLAIN, x, n_iter=2, tol=1e-9).monitor_.converged
    assert fitted(PLAIN, x, n_iter=10_000, tol=1e-9).monitor_.converged


@pytest.mark.parametrize(
    ("matrix", "shares"),
    [
        ([[1 - 1e-13, 1e-13], [2e-13, 1 - 2e-13]], [2 / 3, 1 / 3]),
        ([[0.5, 0.3, 0, 0.2], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], [0, 0.3, 0.3, 0.4]),
    ],
)
def test_long_run_shares_of_reducible_and_nearly_reducible_models(matrix, shares):
    model = CategoricalHMM.from_parameters(np.eye(len(matrix))[0], matrix, [[1]] * len(matrix))
    assert_allclose(model.get_stationary_distribution(), shares, 1e-12)


def test_a_silent_route_too_unlikely_for_a_double_is_still_a_route():
    # From the first state to the last through five silent ones, each of which nearly always fails.
    matrix = np.eye(7, k=1) * 1e-100
    matrix[:, 0] = 1
    model = CategoricalHMM.from_parameters(
        np.eye(7)[0], matrix, np.eye(2), silent=range(1, 6), n_iter=1
    )
    x, expected = [0, 1, 0], 6 * np.log(1e-100)
    score, path = model.decode(x)
    found = [model.score(x), score, model.score_path(x, path), -model.surprise(x).sum()]
    assert found == pytest.approx([expected] * 4, rel=1e-12)
    assert model.log_backward(x)[0, 0] == pytest.approx(expected, rel=1e-12)
    assert model.online_filter().update(x).argmax(axis=1).tolist() == path.tolist() == [0, 6, 0]
    assert model.fit(x).score(x) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_bad_value_is_found_in_any_part_of_a_long_input(monkeypatch, n_jobs):
    monkeypatch.setattr("tempomine.markov.steps._SCANNED_AT_ONCE", 7)
    gaussian = GaussianHMM.from_parameters(*PLAIN[:2], [0, 1], [1, 1], n_jobs=n_jobs)
    categorical = CategoricalHMM.from_parameters(*PLAIN, n_jobs=n_jobs)
    for model, bad in (gaussian, np.inf), (categorical, 3):
        for call in (model.score, model.filter):
            with pytest.raises(InputError, match="position 43"):
                call(np.where(np.arange(50) == 43, bad, 0)[:, None])


@pytest.mark.parametrize("lengths", [[400_000], [50] * 8000], ids=["one", "many"])
@pytest.mark.parametrize("family", ["GaussianHMM diag", "GMMHMM full"])
def test_the_engine_finds_a_value_that_is_too_large_beside_a_missing_one(family, lengths):
    model, X = ready(family, n_jobs=2), np.zeros((400_000, 2))
    X[43] = np.nan, -1.1e150
    for call in (model.score, model.predict, model.predict_proba):
        for steps, cuts in (X, lengths), (X[:44], None):
            with pytest.raises(InputError, match="sequence 0, position 43, column 1"):
                call(steps, cuts)
        call(X[:43])


@pytest.mark.parametrize("n_sequences", [1, 600, 40_000])
@pytest.mark.parametrize(
    "code", [*np.int32([2, -1, -(2**31), 2**31 - 1]), *np.int64([2, -1, 2**32, -(2**63)])]
)
def test_a_code_that_is_no_symbol_is_found_wherever_it_is(code, n_sequences):
    hmm = CategoricalHMM.from_parameters([1, 0], [[0.5, 0.5]] * 2, [[0.9, 0.1], [0.2, 0.8]])
    for step in 0, 10 * (n_sequences // 2) + 3, 10 * n_sequences - 1:
        X = np.ones(10 * n_sequences, code.dtype)
        X[step] = code
        place = f"symbol {code} in sequence {step // 10}, position {step % 10}:"
        for method in hmm.score, hmm.decode, hmm.predict_proba:
            with pytest.raises(InputError, match=place):
                method(X, np.full(n_sequences, 10))
