"""Replays every form, and compares its results with those recorded on a GPU."""

import re
from pathlib import Path

import answers
import numpy as np
import pytest
import runner
from families import FAMILIES
from form import Tolerance

LISTED = (Path(__file__).parent / "known_differences.txt").read_text().splitlines()
KNOWN = dict(line.split("  # ") for line in LISTED if line and not line.startswith("#"))


def is_known(form):
    return any(re.search(pattern, form.text) for pattern in KNOWN)


@pytest.fixture
def replay(program, pytestconfig, tmp_path):
    option = pytestconfig.getoption

    def differences(family, is_chosen):
        recorded = answers.recorded(family)
        wanted = {
            form: recorded[form] for form in recorded if is_chosen(form) and re.search(option("forms"), form.text)
        }
        if wanted and option("raw"):
            raw = answers.load_raw(option("raw") / f"{family}.npz")
            wanted = {form: raw[form.text] for form in wanted}
        outcomes = runner.run(program, option("device"), list(wanted), tmp_path) if wanted else {}
        return {form.text: answers.difference(form, outcomes[form.text], want) for form, want in wanted.items()}

    return differences


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_answers(family, replay, pytestconfig):
    on_gpu = pytestconfig.getoption("device") == "gpu"
    differences = replay(family, lambda form: on_gpu or not is_known(form))
    if not differences:
        pytest.skip("--forms matches none")
    if failures := [f"{text}: {why}" for text, why in differences.items() if why]:
        pytest.fail("\n".join([f"{len(failures)} of {len(differences)} forms fail", *failures]), pytrace=False)


@pytest.mark.simulator
@pytest.mark.parametrize("pattern", KNOWN)
def test_known_difference(pattern, replay, pytestconfig):
    differences = {}
    for family in FAMILIES:
        differences |= replay(family, lambda form: re.search(pattern, form.text))
    if not differences and pytestconfig.getoption("forms"):
        pytest.skip("--forms matches none")
    assert differences, "the pattern matches no form"
    assert not [text for text, why in differences.items() if not why], "these forms pass: take them off the list"
    pytest.xfail(f"{len(differences)} of the forms: {KNOWN[pattern]}")


def test_tolerance_admits_only_near_values():
    one, largest, infinity, nan = 0x3F800000, 0x7F7FFFFF, 0x7F800000, 0x7FFFFFFF
    near = [(one, one + 2), (one, one - 2), (nan, nan - 1), (infinity, infinity)]
    far = [(one, one + 3), (one, one | 1 << 31), (largest, infinity), (nan, one), (infinity + 1, infinity)]
    got, want = np.array(near + far, np.uint64).T
    assert answers.near(got, want, Tolerance("f32", ulp=2)).tolist() == [True] * len(near) + [False] * len(far)
