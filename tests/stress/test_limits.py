"""Past each limit of docs/limits.md comes a clear refusal, under a cap on memory and time."""

import pkgutil
import re
from pathlib import Path

import numpy as np
import pytest

import tempomine as tm
from tempomine import intervals, markov, plot, series, spectral
from tests.stress import jobs
from tests.stress.children import cap, forks, in_fork

pytestmark = forks

PAGE = Path(__file__).parents[2] / "docs" / "limits.md"
HUGE = 10**12
MANY = np.random.default_rng(0).normal(size=(20_000, 4))


def long_cell(s):
    (s.folder / "long.csv").write_text('id,time,item\n1,1,a\n1,2,"' + "a" * 2**25 + "\n")
    tm.read_events(s.folder / "long.csv", *jobs.COLUMNS, n_jobs=1)


def ancestry(n):
    return {k: k + 1 for k in range(n)}


def many_labels(s):
    tm.contrast([[1]] * 2002, np.arange(2002) // 2)


def from_each_state(method, **options):
    X = np.arange(50_000)
    getattr(markov.MarkovChain().fit(X), method)(X, np.ones_like(X), **options)


def never_ending(s):
    markov.MarkovChain.from_parameters([1], [[1 - 1e-15]], [1e-15]).sample(random_state=0)


def entangled(s):
    steps = np.random.default_rng(0).integers(0, 300, 20_000)
    markov.MarkovChain().fit(steps).get_stationary_distribution()


def long_pattern(s):
    db = tm.IntervalDatabase([[(2 * k, 2 * k + 1, "a") for k in range(51)]])
    plot.interval_patterns(intervals.mine(db, 1).sort("length")[:1])


def silent_hub(s, n=5000):
    """Every state leads to every other by way of one silent state."""
    from scipy.sparse import coo_array

    hub, others = np.full(n, n), np.arange(n)
    weights = np.concatenate([np.ones(n), np.full(n, 1 / n)])
    moves = coo_array((weights, (np.concatenate([others, hub]), np.concatenate([hub, others]))))
    start = np.arange(n + 1) == 0
    markov.CategoricalHMM.from_parameters(start, moves, np.ones((n + 1, 1)), silent=[n]).score([0])


def wide_chain(n):
    return markov.MarkovChain(smoothing=1).fit(np.arange(n))


# The number that both the page and the message give, and a call that goes past it.
PAST = {
    "include": ("64", lambda s: tm.mine([range(65)], 1, include=list(range(65)))),
    "regex characters": ("100,000", lambda s: tm.mine(s.db, 8, regex="1 " * 50_001)),
    "regex brackets": ("100", lambda s: tm.mine(s.db, 8, regex="(" * 5000 + "1" + ")" * 5000)),
    "regex tokens": ("1,000", lambda s: tm.mine(s.db, 8, regex="1 " * 1001)),
    "regex states": ("20,000", lambda s: tm.mine(s.symbols, 8, regex=".* 1" + " ." * 40)),
    "patterns": ("100,000,000", lambda s: tm.mine([range(100)], 1)),
    "taxonomy": ("20,000,000", lambda s: tm.mine([range(7000)], 1, taxonomy=ancestry(7000))),
    "groups": ("1,000", many_labels),
    "shuffles": ("100,000", lambda s: s.rules.order_lift(n_shuffles=HUGE)),
    "generated sequences": ("2,147,483,647", lambda s: tm.generate_sequences(n_sequences=HUGE)),
    "cell": ("16,777,216", long_cell),
    "added values": ("200,000,000", lambda s: tm.read_series(s.folder / "series.csv", length=HUGE)),
    "order": ("1,000", lambda s: markov.MarkovChain(1001).fit(s.symbols)),
    "symbols": ("16,777,216", lambda s: markov.MarkovChain(symbols=range(HUGE)).fit(s.symbols)),
    "table of a chain": ("134,217,728", lambda s: wide_chain(20_000).first_order().transmat_),
    "tuples": (
        "2,000,000",
        lambda s: markov.MarkovChain(20, smoothing=1).fit(s.symbols).first_order(),
    ),
    "starts of a mixture": ("10,000", lambda s: markov.ChainMixture(n_init=HUGE).fit(s.symbols)),
    "states": ("16,777,216", lambda s: markov.CategoricalHMM(HUGE).fit(s.symbols)),
    "dense states": ("10,000", lambda s: markov.CategoricalHMM(10_001).fit(s.symbols)),
    "HMM symbols": ("16,777,216", lambda s: markov.CategoricalHMM(2, n_features=HUGE).fit([0, 1])),
    "components": ("10,000", lambda s: markov.GMMHMM(2, HUGE).fit(s.X)),
    "starts of an HMM": ("10,000", lambda s: markov.PoissonHMM(2, n_init=HUGE).fit(s.counts)),
    "models to compare": (
        "1,000",
        lambda s: markov.select_states(markov.PoissonHMM(), s.counts, None, range(1, HUGE)),
    ),
    "silent states": ("20,000,000", silent_hub),
    "observation": ("1e150", lambda s: s.gaussian.score(np.array([[1e151]]))),
    "length": ("17,179,869,184", lambda s: spectral.idft([1, 2], HUGE)),
    "alphabet": ("65,536", lambda s: series.sax(s.x, 4, 65_537)),
    "features": ("1,000,000", lambda s: series.MiniRocket(HUGE).fit(s.X)),
    "starts of k-means": ("10,000", lambda s: series.KMeans(2, n_init=HUGE).fit(s.X)),
    "abstract states": ("100", lambda s: intervals.Abstraction(n_states=101).fit(s.stays)),
    "interval patterns": (
        "10,000,000",
        lambda s: intervals.mine(tm.IntervalDatabase([[(k, k + 1, k) for k in range(60)]]), 1),
    ),
    "plotted pattern": ("50", long_pattern),
    "top of a plot": ("200", lambda s: plot.patterns(s.patterns, 201)),
}

# Reaching these takes gigabytes or many seconds, so the child lowers the limit to 3.
LOWERED = {
    "data.flat:MAX_ITEMS": lambda s: tm.SequenceDatabase(["abcd"]),
    "data.flat:MAX_SEQUENCES": lambda s: tm.SequenceDatabase(["a"] * 4),
    "data.flat_intervals:MAX_INTERVALS": jobs.JOBS["read intervals"],
    "data.tables.omissions:MAX_ROWS": jobs.JOBS["read intervals"],
    "patterns.assembly:MAX_NODES": lambda s: tm.mine([range(22)], 1, n_jobs=2),
    "patterns.rows:MAX_EVENTS": jobs.JOBS["mine with GSP"],
    "patterns.matching.index:MAX_ELEMENTS": lambda s: s.patterns.transform(s.db[:]),
    "markov.chains.elimination:MAX_DENSE_STATES": entangled,
    "markov.walks:MAX_OPEN_STEPS": never_ending,
}

TOO_LARGE = {
    "idft": lambda s: spectral.idft([1, 2], 2**33),
    "ihaar": lambda s: spectral.ihaar([1, 2], 2**33),
    "frequencies": lambda s: spectral.frequencies(2**33),
    "swft": lambda s: spectral.swft(s.x, 2**33),
    "iswft": lambda s: spectral.iswft([[1, 2]], 2**33),
    "compress": lambda s: spectral.compress(s.x, 4, "swft", window=2**33),
    "to_sequences": lambda s: series.to_sequences(np.arange(2e5), window=100_000, step=1),
    "pairwise_distances": lambda s: series.pairwise_distances(np.ones((300_000, 2))),
    "generate_stays": lambda s: intervals.generate_stays(HUGE),
    "a chain's sample": lambda s: s.chain.sample(HUGE),
    "a chain's samples": lambda s: s.chain.sample_sequences(HUGE, 0),
    "next symbols": lambda s: from_each_state("predict_next_proba"),
    "ranked symbols": lambda s: from_each_state("rank_next", k=HUGE),
    "an HMM's sample": lambda s: s.hmm.sample(HUGE),
    "an HMM's samples": lambda s: s.hmm.sample_sequences(HUGE, 0),
    "forecast": lambda s: s.hmm.forecast(s.symbols, steps=HUGE),
    "online forecast": lambda s: s.hmm.online_filter().forecast(HUGE),
    "emissions": lambda s: markov.CategoricalHMM(500, n_features=10**6).fit([0, 1]),
    "MiniRocket": lambda s: series.MiniRocket().fit(s.X).transform(np.ones((100_000, 32))),
    "query": lambda s: series.SearchIndex(MANY).query(MANY, len(MANY)),
    "kneighbors": lambda s: (
        series.NearestNeighborClassifier().fit(MANY, jobs.halves(MANY)).kneighbors(MANY, len(MANY))
    ),
    "confusion": lambda s: plot.confusion(*[np.arange(50_000)] * 2),
    "covariances": lambda s: markov.GaussianHMM(2, "full").fit(np.eye(4, 30_000)),
}


@pytest.fixture(scope="module")
def inputs(folder):
    inputs = jobs.Inputs(folder)
    jobs.answers(inputs)  # Loads the libraries, which would count against the cap.
    return inputs


def refusal(call, inputs, kind=tm.InputError):
    def capped():
        cap(1 << 30, cpu_seconds=20)
        with pytest.raises(kind) as raised:
            call(inputs)
        return str(raised.value)

    return in_fork(capped)


@pytest.mark.parametrize("name", PAST)
def test_the_refusal_gives_the_limit_that_the_manual_states(name, inputs):
    limit, call = PAST[name]
    whole = re.compile(rf"(?<![\d,]){limit}(?!,?\d)")
    assert whole.search(refusal(call, inputs).replace("e+", "e"))
    assert whole.search(PAGE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", LOWERED)
def test_a_lowered_limit_is_enforced(name, inputs, monkeypatch):
    module, constant = name.split(":")
    monkeypatch.setattr(pkgutil.resolve_name(f"tempomine.{module}"), constant, 3)
    assert re.search(r"(at most|up to|after|limit is) 3\b", refusal(LOWERED[name], inputs))


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_result_that_cannot_fit_is_refused_before_it_is_begun(name, inputs):
    assert re.search(r"would take [\d,]+ MB", refusal(TOO_LARGE[name], inputs, MemoryError))
