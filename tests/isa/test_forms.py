"""Replays every form, and compares its results with those recorded on a GPU."""

import re

import answers
import pytest
import runner
from families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_forms_give_the_recorded_answers(family, program, pytestconfig, tmp_path):
    option = pytestconfig.getoption
    wanted = {form: want for form, want in answers.recorded(family).items() if re.search(option("forms"), form.text)}
    if not wanted:
        pytest.skip("--forms matches none")
    if option("raw"):
        raw = answers.load_raw(option("raw") / f"{family}.npz")
        wanted = {form: raw[form.text] for form in wanted}
    outcomes = runner.run(program, option("device"), list(wanted), tmp_path)
    differences = {form.text: answers.difference(form, outcomes[form.text], want) for form, want in wanted.items()}
    failures = [f"{text}: {why}" for text, why in differences.items() if why]
    if failures:
        pytest.fail("\n".join([f"{len(failures)} of {len(wanted)} forms fail", *failures]), pytrace=False)
