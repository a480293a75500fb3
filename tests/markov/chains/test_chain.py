import json
import math
import pickle
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from scipy import sparse

import tempomine as tm
from tempomine.markov import MarkovChain, select_order
from tempomine.markov.chains import counting, scoring
from tempomine.runtime import pool, stored
from tests.oracles import chains as oracles

SEQUENCES = st.lists(
    st.lists(st.sampled_from([0, 1, 2, 0, 1, None]), max_size=6), min_size=1, max_size=4
)
OPTIONS = st.fixed_dictionaries(
    {
        "order": st.integers(0, 3),
        "smoothing": st.sampled_from([0, 0.5]),
        "begin": st.booleans(),
        "end": st.booleans(),
    }
)
RAIN = {"startprob": [0.4, 0.6], "transmat": [[0.3, 0.7], [0.2, 0.8]], "states": ["Rain", "Dry"]}


def flat(sequences):
    return [x for sequence in sequences for x in sequence], [*map(len, sequences)]


def both(train, options):
    if not set(flat(train)[0]) - {None}:
        reject()
    chain = MarkovChain(**options, symbols=range(3), gaps="exact")
    return chain.fit(*flat(train)), oracles.Chain(train, 3, **options)


@settings(max_examples=150)
@given(SEQUENCES, SEQUENCES, OPTIONS, st.booleans(), st.sampled_from([1, 99]))
def test_scores_sum_over_every_filling_of_the_gaps(train, test, options, tabulated, repeats):
    chain, oracle = both(train, options)
    if tabulated:
        chain._learned.automaton.tabulate()
    with patch.object(scoring, "prepare"):  # Without a table, many steps are scouted.
        scores = chain.score_sequences(*flat((test + train) * repeats))
    expected = [float(oracle.probability(x)) for x in test + train] * repeats
    assert np.exp(scores) == pytest.approx(expected, 1e-11, 0)


@settings(max_examples=200)
@given(SEQUENCES, OPTIONS, st.integers(1, 9), st.sampled_from([9, 64]), st.booleans())
def test_every_order_is_counted_however_the_windows_are_cut(train, options, piece, bits, table):
    cells = table * 4 ** (options["order"] + 1)
    with patch.multiple(counting, _PIECE=piece, _KEY_BITS=bits, table_cells=lambda *_: cells):
        chain, oracle = both(train, options)
    counts = chain._learned.counts
    names, steps = [oracles.BEGIN, 0, 1, 2, oracles.END], [()]
    for parent, symbol in [*zip(counts.trie.parents, counts.trie.symbols, strict=True)][1:]:
        steps.append((*steps[parent], names[symbol + 1]))
    assert {step: n for step, n in zip(steps, counts.totals, strict=True) if n} == {
        (*context, symbol): n for context, row in oracle.counts.items() for symbol, n in row.items()
    }


@given(SEQUENCES, OPTIONS)
def test_the_training_data_is_never_impossible(train, options):
    chain = both(train := [*filter(len, train)], options)[0].set_params(gaps="auto")
    assert np.isfinite(chain.score(*flat(train)))


@given(SEQUENCES, SEQUENCES, OPTIONS)
def test_surprise_and_next_symbols_are_conditional_probabilities(train, test, options):
    chain, oracle = both(train, options)
    test = [x for x in test if oracle.probability(x, ending=False)]
    before = [[oracle.probability(x[:t], False) for t in range(len(x) + 1)] for x in test]
    expected = [-math.log(b / a) for chances in before for a, b in pairwise(chances)]
    assert chain.surprise(*flat(test)) == pytest.approx(expected, abs=1e-11)
    following = [
        float(oracle.probability([*x, y], False) / oracle.probability(x, False))
        for x in test
        for y in range(3)
    ]
    assert chain.predict_next_proba(*flat(test)).ravel() == pytest.approx(following)


@given(SEQUENCES, SEQUENCES, OPTIONS, st.integers(1, 4), st.sampled_from(["exact", "restart"]))
def test_ranks_sort_the_probabilities_with_ties_in_order(train, test, options, k, gaps):
    chain, X = both(train, options)[0].set_params(gaps=gaps), flat(test + train + test)
    table = chain.predict_next_proba(*X)
    best = np.argsort(-table, axis=1, kind="stable")[:, :k]
    symbols, chances = chain.rank_next(*X, k=k)
    assert symbols.tolist() == best.tolist()
    assert chances.tolist() == np.take_along_axis(table, best, 1).tolist()


def test_ranking_needs_no_table_of_all_symbols():
    n = 300_000  # The table would have 90 billion cells.
    chain = MarkovChain(smoothing=0.5).fit(np.arange(n + 1))
    symbols, chances = chain.rank_next(np.arange(n), np.ones(n, int), k=2)
    assert np.array_equal(symbols, np.column_stack([np.arange(n) + 1, np.zeros(n)]))
    assert (chances == np.array([1.5, 0.5]) / (1 + 0.5 * (n + 1))).all()
    assert chain.rank_next([], [], k=2)[0].shape == (0, 2)
    assert chain.predict_next_proba([], []).shape == (0, n + 1)


@given(SEQUENCES, OPTIONS, st.lists(st.integers(0, 2), min_size=3, max_size=6))
def test_the_chain_over_tuples_is_equivalent(train, options, x):
    chain, oracle = both(train, options)
    order = max(options["order"], 1)
    assume(long_enough := oracle.probability([None] * order, ending=False))
    tuples = [tuple(x[t : t + order]) for t in range(len(x) - order + 1)] if order > 1 else x
    expected = float(oracle.probability(x) / long_enough)
    assert np.exp(chain.first_order().score(tuples)) == pytest.approx(expected)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("end", [False, True])
def test_tables_pieces_and_threads_change_nothing(monkeypatch, order, end):
    rng = np.random.default_rng(order)
    lengths = [0, 9000, 1, 0, 2, *rng.integers(0, 40, 200), 70_000, 0]
    X = np.where(rng.random(sum(lengths)) < 0.01, np.nan, rng.integers(0, 3, sum(lengths)))
    options = {"order": order, "end": end}
    monkeypatch.setattr(counting, "_MOST_TABLE_BITS", -1)
    plain = MarkovChain(**options).fit(X, lengths)
    scores, surprise = plain.score_sequences(X, lengths), plain.surprise(X, lengths)
    monkeypatch.undo()
    monkeypatch.setattr(counting, "_PIECE", 997)
    monkeypatch.setattr(scoring, "_PIECE", 997)
    one, two = (MarkovChain(**options, n_jobs=n).fit(X, lengths) for n in (1, 2))
    assert np.array_equal(two.counts_, plain.counts_)
    assert np.array_equal(one.score_sequences(X, lengths), two.score_sequences(X, lengths))
    np.testing.assert_allclose(two.score_sequences(X, lengths), scores, 1e-11)
    np.testing.assert_allclose(two.surprise(X, lengths), surprise, atol=1e-12)


@pytest.mark.parametrize("order", [30, 1000])
def test_high_orders_take_several_sorts(order):
    train = np.random.default_rng(0).integers(0, 3, (3, 60)).tolist()
    chain, oracle = both(train, {"order": order, "smoothing": 0.5, "begin": True, "end": True})
    test = [*train, train[0][5:] + train[1]]
    expected = [math.log(oracle.probability(x)) for x in test]
    assert chain.score_sequences(*flat(test)) == pytest.approx(expected)


def test_an_interrupted_fit_leaves_the_chain_as_it_was(monkeypatch):
    def interrupt(stage, share):
        raise KeyboardInterrupt

    monkeypatch.setattr(pool, "_SECONDS_BETWEEN_REPORTS", 0)
    chain = MarkovChain(3).fit("abcab")
    with tm.on_progress(interrupt), pytest.raises(KeyboardInterrupt):
        chain.fit(np.random.default_rng(0).integers(0, 1000, 2_000_000))
    assert chain.score("abcab") == 0


def test_counts_add():
    whole = MarkovChain(2, end=True).fit("abcabbacca", [6, 4])
    parts = MarkovChain(2, end=True).partial_fit("abcabb").partial_fit("acca")
    assert np.array_equal(parts.counts_, whole.counts_)
    assert parts.score("acca") == whole.score("acca") > -np.inf


def test_textbook_examples():
    rain = MarkovChain.from_parameters(**RAIN)
    assert np.exp(rain.score(["Dry", "Dry", "Rain", "Rain"])) == pytest.approx(0.0288)
    assert rain.predict_next(["Rain"]).tolist() == ["Dry"]
    assert rain.rank_next(["Rain"])[1].tolist() == [[0.7, 0.3]]
    assert rain.bic(["Dry", "Dry"]) == pytest.approx(3 * math.log(2) - 2 * math.log(0.48))
    assert rain.aic(["Dry", "Dry"]) == pytest.approx(6 - 2 * math.log(0.48))
    single = MarkovChain().fit([0, 1, 2, 1, 0, 1, 1, 2])
    assert single.transmat_.tolist() == [[0, 1, 0], [0.25, 0.25, 0.5], [0, 1, 0]]


def test_a_state_seen_only_last_backs_off():
    chain = MarkovChain().fit([0, 1, 0, 2])
    assert chain.counts_.tolist() == [[0, 1, 1], [1, 0, 0], [0, 0, 0]]
    assert chain.transmat_[2].tolist() == [0.5, 0.25, 0.25]


def test_a_long_gap_keeps_a_state_that_floats_would_lose():
    chain = MarkovChain.from_parameters([1, 0], [[0.5, 0.5], [0, 1]])
    assert chain.score([0, *[None] * 5000, 0]) == pytest.approx(5001 * math.log(0.5))
    rain = MarkovChain.from_parameters(**RAIN)
    assert np.exp(rain.score([None] * 100_000 + ["Rain"])) == pytest.approx(2 / 9, 1e-12)
    assert np.exp(rain.set_params(gaps="restart").score(["Dry", None])) == pytest.approx(0.6)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_higher_orders_from_parameters(form):
    rows, ends = [[0.5, 0.4], [0.1, 0.9], [0, 0.5], [0.2, 0.8]], [0.1, 0, 0.5, 0]
    chain = MarkovChain.from_parameters(
        [0.1, 0.2, 0.3, 0.4], form(rows), ends, states="ab", order=2
    )
    assert np.exp(chain.score("abba")) == pytest.approx(0.2 * 0.9 * 0.2 * 0.5)
    assert chain.transmat_ == pytest.approx(np.array(rows))
    assert chain.endprob_ == pytest.approx(ends)
    assert ["".join(x) for x in chain.contexts_] == ["aa", "ab", "ba", "bb"]


def test_order_three_on_ten_thousand_items_is_sparse():
    X = np.random.default_rng(0).integers(0, 10_000, 30_000)
    chain = MarkovChain(3).fit(X)
    assert chain.transmat_.shape == chain.counts_.shape == (len(X) - 3, 10_000)
    assert chain.contexts_.tolist() == sorted(X[t : t + 3].tolist() for t in range(len(X) - 3))
    assert chain.score(X) == 0
    assert chain.predict_next(X[:100]) == X[100]
    assert np.array_equal(chain.sample(500), X[:500])
    smoothed = MarkovChain(3, smoothing=0.01).fit(X)
    assert smoothed.predict_next_proba([X[0], None, None]).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "options", [{"end": True}, {"smoothing": 2, "end": True, "begin": False}, {"smoothing": 1}]
)
def test_samples_come_as_often_as_they_score(options):
    chain = MarkovChain(2, **options).fit("abaabbbab", [2, 3, 1, 3])
    db = chain.sample_sequences(20_000, None if chain.end else 3, random_state=0)
    texts = np.split(db.flat.items, db.flat.sequence_offsets[1:-1])
    drawn, first, times = np.unique([x.tobytes().hex() for x in texts], True, return_counts=True)
    assert len(drawn) > 3
    assert times / len(db) == pytest.approx(np.exp(chain.score_sequences(db[first])), abs=0.01)
    assert np.array_equal(chain.sample(9, 1), chain.sample(9, 1))


@given(st.lists(st.text("ab", max_size=12), max_size=4), st.integers(1, 6), st.integers(1, 3))
def test_windows_sum_their_steps(texts, window, step):
    plus = MarkovChain.from_parameters([1, 0], [[0.9, 0.1], [0.3, 0.7]], states="ab")
    null = MarkovChain.from_parameters(None, [[0.5, 0.5], [1, 0]], states="ab")
    ratio = {"aa": math.log(1.8), "ab": math.log(0.2), "ba": math.log(0.3), "bb": math.inf}
    expected = {
        (index, start): sum(
            ratio.get(x[t - 1 : t + 1], 0) for t in range(start, start + window) if t
        )
        for index, x in enumerate(texts)
        for start in range(len(x) - window + 1)
    }
    found = plus.window_log_odds(null, *flat(texts), window=window, step=step)
    assert dict(zip(zip(*found[:2], strict=True), found.log_odds, strict=True)) == pytest.approx(
        {key: value for key, value in expected.items() if key[1] % step == 0}
    )
    covered = {(s, t + k) for (s, t), x in expected.items() if x > 0.1 for k in range(window)}
    segments = plus.segments(null, *flat(texts), window=window, threshold=0.1)
    assert {(s, t) for s, a, b, _ in segments for t in range(a, b)} == covered
    assert all((s, b) not in covered for s, _, b, _ in segments)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_bic_finds_the_order(order):
    rows = np.random.default_rng(1).dirichlet([1] * 3, 3**order)
    X = MarkovChain.from_parameters(None, rows, order=order).sample(5000, 0)
    assert select_order(X).order == MarkovChain("bic").fit(X, [2500, 2500]).order_ == order


def test_the_orders_to_compare_fit_between_the_gaps():
    found = select_order([None, *"abb", None, *"aab"] * 200, [800, 0, 800])
    assert (len(found.bic), found.n_steps) == (2, 800)


@pytest.mark.parametrize("tuples", [False, True])
def test_chains_are_stored_and_pickled(tmp_path, tuples):
    chain = MarkovChain(2, smoothing=0.5, end=True, symbols=["b", "a", 7]).fit("abaabbbab", [5, 4])
    chain = chain.first_order() if tuples else chain
    chain.save(tmp_path / "chain.tm")
    for other in (tm.load(tmp_path / "chain.tm"), pickle.loads(pickle.dumps(chain))):
        assert other.get_params() == chain.get_params()
        assert np.array_equal(other.transmat_, chain.transmat_)
        assert other.sample(50, 3).tolist() == chain.sample(50, 3).tolist()


def test_stored_entries_may_come_in_any_order(tmp_path):
    record = MarkovChain(2, symbols="ab").fit("abbab").to_record()
    # As they were first seen: a, b, ^a, ab, ^ab, bb, abb, ba, bba, bab.
    contexts, symbols = [0, 0, 1, 2, 4, 3, 5, 3, 6, 7], [0, 1, 0, 1, 1, 1, 1, 0, 0, 1]
    arrays = {"entries": np.int32([contexts, symbols]).T, "weights": np.float64([*"0010101011"])}
    stored.write(tmp_path / "chain.tm", record._replace(arrays=record.arrays | arrays))
    np.testing.assert_equal(tm.load(tmp_path / "chain.tm").to_record().arrays, record.arrays)


@pytest.mark.parametrize(
    ("name", "value"),
    [*(("entries", x) for x in (99, -1, [0, 0], [4, 0])), ("weights", np.nan)],
)
def test_a_forged_file_is_refused(tmp_path, name, value):
    record = MarkovChain(2).fit("abbab").to_record()
    record.arrays[name][-1] = value
    stored.write(tmp_path / "chain.tm", record)
    with pytest.raises(tm.FileFormatError, match="damaged"):
        tm.load(tmp_path / "chain.tm")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MarkovChain(-1).fit("abab"), "order"),
        (lambda: MarkovChain("best").fit("abab"), "order"),
        (lambda: MarkovChain(smoothing=-1).fit("abab"), "smoothing"),
        (lambda: MarkovChain(symbols="ab").fit([None]), "nothing to learn"),
        (lambda: MarkovChain().score("ab"), "not fitted"),
        (lambda: MarkovChain().fit("abab").score("abc"), "'c' in sequence 0, position 2"),
        (lambda: MarkovChain().fit("abab").sample(), "number of steps"),
        (lambda: MarkovChain.from_parameters([1, 0], [[1, 0]]), "rows"),
        (lambda: MarkovChain.from_parameters(**RAIN | {"states": "abc"}), "3 states"),
        (lambda: MarkovChain().fit("ab").log_odds(MarkovChain().fit("ab"), "ba"), "both"),
        (lambda: select_order("abab", max_order=4), "Lower max_order"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(tm.InputError, match=message):
        call()


def test_published_data(shared):
    expected = json.loads((shared / "expected/markov.json").read_text())["models"]
    folder, binary = shared / "data/markov", expected["geyser"]["binary"]
    long = pd.read_csv(folder / "geyser.csv")["duration"] >= 3
    for order in (1, 2):
        chain = MarkovChain(order).fit(long)
        assert chain.counts_.tolist() == binary[f"order{order}_counts"]
        assert chain.score(long) == pytest.approx(binary[f"order{order}_conditional_loglik"], 1e-12)
    phage = tm.read_sequences(folder / "lambda_phage.fa")
    assert MarkovChain().fit(phage).counts_.tolist() == expected["lambda"]["order1_counts"]
    fits = expected["lambda"]["chains_mle_scoring_positions_6_onward"].values()
    found = select_order(phage, max_order=6)
    assert found.order == 2
    assert found.bic == pytest.approx([x["bic"] for x in fits], 1e-12)
    assert found.log_likelihood == pytest.approx([x["conditional_loglik"] for x in fits], 1e-12)
    plus, minus = (
        MarkovChain.from_parameters(None, expected["cpg"]["published"][name], states="ACGT")
        for name in ("plus", "minus")
    )
    for name, ending in [("human_Z69719.fa", ""), ("human_BA000025.fa", ".gz")]:
        bits = plus.log_odds(minus, tm.read_sequences(folder / (name + ending))) / math.log(2)
        assert bits == pytest.approx([expected["cpg"][name]["log_odds_bits"]], 1e-10)


@pytest.mark.parametrize("end", [False, True])
@pytest.mark.parametrize("order", [1, 3])
def test_a_chain_never_finds_its_own_data_impossible(order, end):
    X, lengths = [*"ababab", None, *"cdcd", *"ab", None, *"bab"], [11, 6]
    chain = MarkovChain(order, end=end).fit(X, lengths)
    exact, restart = (
        MarkovChain(order, end=end, gaps=gaps).fit(X, lengths) for gaps in ("exact", "restart")
    )
    summed, restarted = exact.score_sequences(X, lengths), restart.score_sequences(X, lengths)
    assert summed[0] == -math.inf < summed[1] != restarted[1]
    assert chain.score_sequences(X, lengths).tolist() == [restarted[0], summed[1]]
    steps = [*restart.surprise(X, lengths)[:11], *exact.surprise(X, lengths)[11:]]
    assert chain.surprise(X, lengths).tolist() == steps
    complete = MarkovChain(order, begin=False).fit("abababcdcd", [6, 4])
    assert complete.score(X[:11]) == -math.inf


class Wrapped:
    """Like a progress bar round a generator: used up by one pass, though it is no iterator."""

    def __init__(self, steps):
        self.steps = iter(steps)

    def __iter__(self):
        yield from self.steps


@pytest.mark.parametrize("stream", [iter, Wrapped])
def test_an_iterator_gives_what_its_list_gives(stream):
    X, lengths = list("abaabbabbbaabab"), [7, 8]
    chain, null = MarkovChain().fit(stream(X)), MarkovChain(0).fit(X)
    mixture = tm.markov.ChainMixture(random_state=0)
    for ask in (
        chain.bic,
        chain.aic,
        lambda X: chain.log_odds(null, X),
        lambda X: chain.window_log_odds(null, X, window=3),
        lambda X: chain.segments(null, X, window=3).start,
        lambda X: select_order(X).bic,
        lambda X: MarkovChain("bic").fit(X).transmat_,
        lambda X: mixture.fit_predict(X, lengths),
        lambda X: mixture.bic(X, lengths),
        lambda X: tm.markov.MarkovClassifier().fit(X, [0, 1], lengths).models_[1].transmat_,
        tm.markov.CategoricalHMM(2, random_state=0).fit(X).bic,
    ):
        np.testing.assert_array_equal(ask(stream(X)), ask(X))
