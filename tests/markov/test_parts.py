"""Tiny parts give what one part gives, and a mapped database exactly what one in memory gives."""

from unittest.mock import patch

import numpy as np
import pytest
from click.testing import CliRunner

import tempomine as tm
from tempomine.cli import main
from tempomine.markov import (
    GMMHMM,
    CategoricalHMM,
    ChainMixture,
    GaussianHMM,
    ImpossibleSequenceError,
    MarkovChain,
    MarkovClassifier,
    MultinomialHMM,
    PoissonHMM,
    parts,
    select_order,
)
from tempomine.runtime.errors import InputError
from tests.threads import own_threads


def tiny(n_events=60):
    return patch.object(parts, "PART_EVENTS", n_events)


def database(labels="abcd", shortest=0, seed=0, **options):
    rng = np.random.default_rng(seed)
    lengths = np.random.default_rng(0).integers(shortest, 30, 40)
    regimes = (np.cumsum(rng.random(n) < 0.2) % 2 for n in lengths)
    sequences = [[labels[k] for k in 2 * x + rng.integers(2, size=len(x))] for x in regimes]
    return tm.SequenceDatabase(sequences, **options)


DB = database(ids=[f"s{k}" for k in range(40)])
NUMBERS = database([0, 2, 9, 14])
STATES = database("xxyy")
HMM = CategoricalHMM(3, n_iter=5, random_state=0).fit(DB)
CHAIN, NULL = MarkovChain(2, smoothing=0.5).fit(DB), MarkovChain(0).fit(DB)
MIXTURE = ChainMixture(n_init=1, random_state=0).fit(DB)
CLASSES = np.arange(40) % 3


def learned(model):
    return [*model.to_record().arrays.values(), model.monitor_.history]


def segments(found):
    return found.sequence, found.start, found.end, found.code, [int(x[1:]) for x in found.ids]


def chain_of(X, **options):
    chain = MarkovChain(**options).fit(X)
    return chain.order_, chain.counts_, chain.startprob_, chain.score(DB)


QUESTIONS = {
    "score": lambda X: (HMM.score(X), HMM.bic(X), HMM.score_sequences(X)),
    "decode": lambda X: (*HMM.decode(X), *HMM.decode(X, algorithm="map")),
    "segments": lambda X: segments(HMM.segments(X, groups=["p", "p", None])),
    "tables": lambda X: (HMM.predict_proba(X), HMM.filter(X), HMM.log_backward(X)),
    "forecast": lambda X: (HMM.forecast(X, steps=2), HMM.surprise(X)),
    "path": lambda X: [HMM.score_path(X, x) for x in (database([0, 0, 1, 2]), HMM.predict(DB))],
    "restarts": lambda X: learned(CategoricalHMM(2, n_iter=4, n_init=3, random_state=1).fit(X)),
    "trials": lambda X: learned(CategoricalHMM(2, tol=5, random_state=1).fit(X)),
    "rare": lambda X: learned(CategoricalHMM(2, n_iter=2, min_count=140, random_state=0).fit(X)),
    "silent": lambda X: learned(
        CategoricalHMM(3, n_iter=3, silent=[2], end=True, random_state=0).fit(X)
    ),
    "counting": lambda X: learned(CategoricalHMM().fit(X, states=STATES)),
    "chain": lambda X: (CHAIN.score(X), CHAIN.bic(X), CHAIN.score_sequences(X), CHAIN.surprise(X)),
    "odds": lambda X: (CHAIN.log_odds(NULL, X), *CHAIN.window_log_odds(NULL, X, window=4, step=3)),
    "islands": lambda X: segments(CHAIN.segments(NULL, X, window=3, threshold=1)),
    "next": lambda X: [CHAIN.predict_next_proba(X), CHAIN.rank_next(X, k=2)[1]],
    "table of counts": lambda X: chain_of(X, order=2, end=True),
    "trie of counts": lambda X: chain_of(X, order=6),
    "order": lambda X: (*chain_of(X, order="aic"), *select_order(X)),
    "mixture": lambda X: (MIXTURE.bic(X), MIXTURE.predict_proba(X), MIXTURE.score_sequences(X)),
    "clusters": lambda X: [ChainMixture(n_init=2, n_iter=5, random_state=0).fit(X).history_],
    "classes": lambda X: [MarkovClassifier().fit(X, CLASSES).predict_proba(X)],
    "classes of HMMs": lambda X: [
        MarkovClassifier(CategoricalHMM(2, n_iter=2, random_state=0)).fit(X, CLASSES).predict(X)
    ],
}


def compare(question, db, path):
    db.save(path)
    whole = question(db)
    with tiny():
        assert len(parts.Parts.of(db)) > 5
        in_memory, mapped = question(db), question(path)
    for one, same, near in zip(in_memory, mapped, whole, strict=True):
        np.testing.assert_array_equal(one, same)
        np.testing.assert_allclose(one, near, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", QUESTIONS)
def test_parts_give_what_the_whole_gives(name, tmp_path):
    compare(QUESTIONS[name], DB, tmp_path / "db.tm")


@pytest.mark.parametrize("states", [None, STATES])
@pytest.mark.parametrize("family", [GaussianHMM, GMMHMM, PoissonHMM])
def test_numbers_are_fitted_from_the_same_start(family, states, tmp_path):
    def question(X):
        return learned(family(2, n_iter=2, n_init=3, random_state=0).fit(X, states=states))

    compare(question, NUMBERS, tmp_path / "db.tm")


def test_every_part_counts_for_the_number_of_trials():
    with tiny(4):
        assert MultinomialHMM().fit(tm.SequenceDatabase([[3, 3]] * 9)).sample()[0].sum() == 3
        with pytest.raises(InputError, match="Set n_trials"):
            MultinomialHMM().fit(tm.SequenceDatabase([[3, 3]] * 9 + [[2]])).sample()


def test_every_part_counts_for_the_symbols():
    with tiny(4):
        assert MarkovChain().fit(tm.SequenceDatabase(["ab"] * 9 + ["c"])).states_.tolist() == [
            *"abc"
        ]
        rarely_unread = tm.SequenceDatabase(["ACGTR"] + ["ACGT" * 9] * 9)
        assert MarkovChain().fit(rarely_unread).states_.tolist() == [*"ACGT"]


def test_threads_change_nothing():
    with tiny():
        fits = [CategoricalHMM(2, n_iter=3, random_state=0, n_jobs=n).fit(DB) for n in (1, 5)]
        chains = [MarkovChain(2, n_jobs=n).fit(DB).to_record().arrays for n in (1, 5)]
    np.testing.assert_equal(*map(learned, fits))
    np.testing.assert_equal(*chains)


def test_a_part_does_not_decide_whether_states_are_labels_or_numbers():
    model = CategoricalHMM(states=[1, 2, 3], pseudocount=1)
    X, numbers = tm.SequenceDatabase(["ab"] * 3), tm.SequenceDatabase([[1, 2], [1, 2], [0, 0]])
    whole = model.fit(X, states=numbers).transmat_
    with tiny(3):
        np.testing.assert_allclose(model.fit(X, states=numbers).transmat_, whole)
        with pytest.raises(InputError, match="sequences of states and of X differ in length"):
            model.fit(X, states=tm.SequenceDatabase([[1, 2], [1], [0, 0, 0]]))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize(("ids", "name"), [(None, "30"), (range(100, 140), r"30 \(id 130\)")])
def test_errors_name_the_first_bad_sequence_in_the_whole(ids, name, mapped, tmp_path):
    def holding(bad):
        db = tm.SequenceDatabase([bad if k in (30, 38) else "aaaa" for k in range(40)], ids=ids)
        db.save(tmp_path / "db.tm")
        return tmp_path / "db.tm" if mapped else db

    stuck = CategoricalHMM.from_parameters([1, 0], np.eye(2), np.eye(2), symbols="ab")
    with tiny(12):
        for call in (stuck.predict, stuck.fit, stuck.filter):
            with pytest.raises(ImpossibleSequenceError, match=f"sequence {name} has") as caught:
                call(holding("aab"))
            assert (caught.value.sequence, caught.value.position) == (30, 2)
        for call in (stuck.score, MarkovChain(symbols="ab").fit):
            with pytest.raises(InputError, match=f"'z' in sequence {name}, position 1"):
                call(holding("az"))
        with pytest.raises(InputError, match=f"sequence {name}, position 1 has several"):
            MarkovChain().fit(holding(["a", ["a", "b"]]))


def test_a_memory_limit_bounds_the_parts_at_work(tmp_path):
    def threads_of_parts():
        return set(parts.Parts.of(tmp_path / "db.tm").map("", lambda *x: x[-1], 4))

    tm.SequenceDatabase(["ab" * 10_000] * 9).save(tmp_path / "db.tm")
    with tiny(20_000):
        assert threads_of_parts() == {1}
        with parts.within_memory("1MB"):
            assert threads_of_parts() == {4}


def test_an_interrupted_call_leaves_no_thread():
    def interrupt(_, share):
        if share:
            raise KeyboardInterrupt

    with tiny(), tm.on_progress(interrupt), pytest.raises(KeyboardInterrupt):
        HMM.score(DB)
    assert not own_threads()


@pytest.mark.parametrize(
    "line",
    [
        "hmm score --model hmm.tm",
        "hmm score --model hmm.tm --total",
        "hmm decode --model hmm.tm --min-length 2",
        "hmm decode --model hmm.tm --by-step path --by-step posterior",
        "hmm forecast --model hmm.tm",
        "hmm classify --model classes.tm --labels labels.txt",
        "chain score --model chain.tm --null null.tm",
        "chain score --model chain.tm --null null.tm --window 5",
        "chain score --model chain.tm --total",
        "chain decode --model chain.tm --null null.tm --window 3",
        "chain surprise --model chain.tm",
        "chain next --model chain.tm -k 2",
        "chain classify --model mixture.tm",
    ],
)
def test_commands_write_the_same_table_from_parts(line, tmp_path, monkeypatch):
    def cells(files):
        result = CliRunner().invoke(main, f"{line} {files}".split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        texts = result.stdout.split()
        return result.stderr, [
            float(x) if x.lstrip("-")[0].isdigit() and x.count("-") < 2 else x for x in texts
        ]

    monkeypatch.chdir(tmp_path)
    # Only the last sequence has a time of day, which all rows must show.
    days = [np.datetime64("2024-01-01T00") + 24 * np.arange(n) for n in DB.lengths]
    db = tm.SequenceDatabase([*DB], [*days[:-1], days[-1] + 5], DB.ids)
    classes = MarkovClassifier(CategoricalHMM(2, n_iter=1, random_state=0)).fit(DB, CLASSES)
    models = {"hmm": HMM, "chain": CHAIN, "null": NULL, "mixture": MIXTURE, "classes": classes}
    for name, saved in (models | {"all": db, "a": db[:15], "b": db[15:]}).items():
        saved.save(f"{name}.tm")
    np.savetxt("labels.txt", CLASSES, "%d")
    notes, whole = cells("all.tm")
    with tiny():
        assert cells("a.tm b.tm --memory-limit 1MB") == (notes, pytest.approx(whole))


@pytest.mark.parametrize("line", ["hmm forecast --steps 20", "chain next -k 4"])
def test_a_wider_answer_takes_smaller_parts(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tm.SequenceDatabase(["a"] * 200).save("db.tm")
    (HMM if "hmm" in line else CHAIN).save("model.tm")
    cells = []

    def measure(parts, *_):
        cells.extend(len(table) * len(table["id"].codes) for table in parts)

    with tiny(200), patch("tempomine.data.result_tables.write_parts", measure):
        CliRunner().invoke(main, f"{line} db.tm --model model.tm -o out.csv".split())
    assert 0 < max(cells) <= 400


def test_forecasts_in_blocks_are_those_of_each_sequence():
    db = tm.SequenceDatabase([*DB[:20], [], *DB[20:]])
    with patch("tempomine.markov.hmm.inference._BLOCK", 50):
        found = HMM.forecast(db, steps=3)
    for table, sequence in zip(found, db, strict=True):
        now = HMM.filter([x for (x,) in sequence])[-1] @ HMM.transmat_ if sequence else None
        first = HMM.startprob_ if now is None else now
        expected = [first @ np.linalg.matrix_power(HMM.transmat_, k) for k in range(3)]
        assert table == pytest.approx(np.array(expected))
