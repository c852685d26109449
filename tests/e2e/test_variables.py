"""A module's variables as buffers, and the waits that follow from what kernels do with memory."""

import pytest
from harness import FIXTURES, example

FOUR = {"type": "i32", "shape": [4]}


def launch(kernel, *args, stream="a", **keys):
    return {"launch": kernel, "grid": 1, "block": 1 if kernel == "count" else 4, "args": args, "stream": stream} | keys


def variables_spec(buffers, steps, expect):
    modules = {"main": str(FIXTURES / "variables.ptx")}
    return {"modules": modules, "buffers": buffers, "streams": ["a", "b", "c"], "steps": steps, "expect": expect}


@pytest.mark.parametrize(("source", "start"), [({}, 40), ({"fill": 5}, 5)], ids=["the module's", "the spec's"])
def test_symbols_start_each_repetition_from_their_initial_values(ptxrun, source, start):
    buffers = {"counter": {"symbol": "counter", "type": "i32", "shape": [1]} | source, "y": FOUR}
    steps = [launch("count"), launch("double_primes"), launch("read_primes", "y")]
    expect = {"counter": {"fill": start + 1}, "y": {"values": [4, 6, 10, 14]}}
    ptxrun(variables_spec(buffers, steps, expect), "--repeat", 3).assert_passed()


def test_a_symbol_takes_part_in_copies(ptxrun):
    buffers = {"p": {"symbol": "primes"} | FOUR, "y": FOUR, "z": FOUR}
    steps = [{"fill": "p[1:3]", "value": 0, "stream": "b"}, launch("read_primes", "y"), {"download": "p", "to": "z"}]
    outcome = ptxrun(variables_spec(buffers, steps, {name: {"values": [2, 0, 0, 7]} for name in buffers}))
    outcome.assert_passed()
    assert outcome.waits() == [[], [0], [0]]


def test_readers_of_a_variable_wait_only_for_its_writer(ptxrun):
    steps = [
        launch("read_primes", "x", stream="a"),
        launch("read_primes", "y", stream="b"),
        launch("count", stream="c"),
        launch("double_primes", stream="c"),
        launch("read_primes", "z", stream="a"),
    ]
    expect = {"x": {"values": [2, 3, 5, 7]}, "y": {"buffer": "x"}, "z": {"values": [4, 6, 10, 14]}}
    outcome = ptxrun(variables_spec(dict.fromkeys("xyz", FOUR), steps, expect))
    outcome.assert_passed()
    assert outcome.waits() == [[], [], [], [0, 1], [3]]


def test_readers_of_a_buffer_do_not_wait_with_nothing_declared(ptxrun):
    spec = example("affine")
    first = spec["steps"][0]
    spec["buffers"]["z"] = spec["buffers"]["y"]
    spec["streams"] = ["b", "c"]
    spec["steps"] += [
        first | {"stream": "b", "args": ["x", "z", 3, 0, 10]},
        first | {"stream": "c", "args": ["x", "x", 0, 0, 10]},
    ]
    spec["expect"] |= {"z": {"formula": "3 * x[i]"}, "x": {"fill": 0}}
    outcome = ptxrun(spec)
    outcome.assert_passed()
    assert outcome.waits() == [[], [], [0, 1]]


def test_touches_orders_memory_reached_without_an_argument(ptxrun):
    steps = [
        launch("remember", "y"),
        launch("write_remembered", touches=[{"out": "y"}]),
        {"copy": "y", "to": "z", "stream": "b"},
    ]
    outcome = ptxrun(variables_spec(dict.fromkeys("yz", FOUR), steps, {"z": {"formula": "i"}}))
    outcome.assert_passed()
    assert outcome.waits() == [[], [], [1]]


def test_a_launch_given_pointers_touches_their_targets(ptxrun):
    spec = example("batched")
    spec["buffers"]["results"] = {"pointers": [f"y[{k} * n : {k + 1} * n]" for k in range(5)]}
    spec["streams"] = ["other"]
    spec["steps"].append({"download": "y", "stream": "other"})
    outcome = ptxrun(spec)
    outcome.assert_passed()
    assert outcome.waits() == [[], [0]]
