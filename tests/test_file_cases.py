"""Small files that readers tend to get wrong, each with its right answer."""

import numpy as np
import pytest

import saddlebench as sb
from support import ROOT, problem

CASES = ROOT / "tests" / "cases"


@pytest.mark.parametrize(
    ("name", "options", "shape", "rate"),
    [
        ("wrong-dimensions.xlsx", {}, (200, 2), 1 / 2),
        ("text-no-header.csv", {}, (6, 4), 1 / 2),
        ("savetxt-header.csv", {}, (12, 2), 1 / 3),
        ("pandas-numbered.csv", {}, (12, 3), 1 / 3),
        ("class-first.arff", {}, (12, 3), 1 / 3),
        ("coded-nominal.arff", {}, (12, 6), 1 / 3),
        ("sparse.arff", {}, (4, 6), 1 / 2),
        ("data.mat", {}, (12, 3), 1 / 3),
        ("dot-missing.csv", {}, (12, 2), 1 / 3),
        ("nan-missing.csv", {}, (4, 2), 1 / 2),
        ("quoted-labels.csv", {}, (12, 2), 2 / 3),
        ("census.data", {"test": CASES / "census.test"}, (24, 3), 1 / 3),
        ("repeated-header.csv", {}, (24, 2), 1 / 3),
        ("times.tsv", {"drop": ["time"]}, (200, 2), 1 / 2),
        ("latin1.csv", {}, (12, 2), 1 / 3),
        ("two-sheets.xlsx", {"sheet": "data"}, (12, 2), 1 / 3),
        ("four-classes.svm", {"positive": "1+2"}, (12, 2), 1 / 2),
    ],
)
def test_a_data_file(name, options, shape, rate):
    data = sb.read_dataset(CASES / name, **options)
    assert (data.features.shape, data.positive.mean()) == (shape, pytest.approx(rate))
    assert data.missing_cells == 1 or name != "nan-missing.csv"


def test_a_stored_number_is_not_reread_with_another_column_s_decimal_comma():
    assert sb.read_dataset(CASES / "typed.parquet", drop=["opts"]).features[0, 0] == 1.491
    assert sb.read_dataset(CASES / "typed.parquet").features[0, 0] == 1.491


def test_a_running_id_gets_a_warning():
    assert "Warning: Column 'id' counts the rows" in problem(f"auc[data={CASES / 'id-sorted.csv'}]").facts()["summary"]


@pytest.mark.parametrize(
    ("name", "option", "gets"),
    [
        ("g-overall.csv", ",drop=Overall", 0.5),
        ("g-long.csv", "", 0.5),
        ("g-pairs.csv", ",form=pairs", 310 / 7),
        ("g-two-players.npy", ",form=pairs", 2.5),
        ("g-blank-diagonal.csv", "", 0.5),
        ("g-percent.csv", "", 0.5),
    ],
)
def test_a_payoff_file(name, option, gets):
    game = problem(f"matrix-game[payoff={CASES / name},rows=max,lam=0{option}]")
    population = game.population()
    np.testing.assert_allclose(-population.value(*population.saddle()), gets, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("two-sheets.xlsx", "'data', 'codebook'.*sheet="),
        ("multilabel.svm", "line 1 has several labels"),
        ("g-overall.csv", r"drop=\[Overall\].*form=matrix"),
        ("g-pairs.csv", "form=pairs.*form=matrix"),
        ("g-two-players.npy", "form=pairs.*form=stack"),
        ("g.efg", r"\.efg game in extensive form"),
    ],
)
def test_a_refusal_names_the_cause(name, message):
    with pytest.raises(sb.InputError, match=message):
        (sb.read_payoff if name.startswith("g") else sb.read_dataset)(CASES / name)
