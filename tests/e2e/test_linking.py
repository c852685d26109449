"""Several PTX files make one module."""

import pytest
from harness import FIXTURES, example
from inline import DIRECTIVES, storing


def giving(name, value, linkage=""):
    return f"{linkage} .func (.param .b32 r) {name}() {{ {value} ret; }}\n"


def constant(name, value, linkage=""):
    return giving(name, f"st.param.b32 [r], {value};", linkage)


def declared(name):
    return f".extern .func (.param .b32 r) {name}();\n"


def calling(*names):
    """A kernel that stores the functions' results as decimal digits."""
    calls = [
        f"{{ .param .b32 r; call (r), {name}, (); ld.param.b32 %v, [r]; mad.lo.u32 %sum, %sum, 10, %v; }}"
        for name in names
    ]
    return storing("%sum", before=".reg .b32 %v, %sum; mov.b32 %sum, 0;" + "".join(calls))


def linked(folder, files, value=0):
    for name, text in files.items():
        (folder / name).write_text(DIRECTIVES + text)
    return {
        "modules": {"main": {"files": [str(folder / name) for name in files]}},
        "buffers": {"y": {"type": "u32", "shape": 1}},
        "steps": [{"launch": "k", "grid": 1, "block": 1, "args": ["y"]}],
        "expect": {"y": {"fill": value}},
    }


def test_static_names_stay_in_their_files_and_weak_ones_yield(ptxrun, tmp_path):
    reading = ".reg .b32 %v; ld.global.u32 %v, [cell]; st.param.b32 [r], %v;"
    through = ".reg .b32 %v; .param .b32 q; call (q), own, (); ld.param.b32 %v, [q]; st.param.b32 [r], %v;"
    first = ".global .u32 cell = 1;\n" + giving("own", reading) + declared("other") + constant("choice", 9, ".weak")
    second = ".global .u32 cell = 2;\n" + giving("own", reading) + giving("other", through, ".visible")
    files = {"a.ptx": first + calling("own", "other", "choice"), "b.ptx": second + constant("choice", 3, ".visible")}
    ptxrun(linked(tmp_path, files, 123)).assert_passed()


def test_two_definitions_are_refused(ptxrun, tmp_path):
    twice = constant("twice", 1, ".visible")
    ptxrun(linked(tmp_path, {"a.ptx": twice + calling("twice"), "b.ptx": twice})).assert_refused("twice")


@pytest.mark.simulator
def test_a_fault_names_the_file_and_source_of_its_function(ptxrun, tmp_path):
    files = {
        "a.ptx": '.file 1 "a.cu"\n' + declared("f") + calling("f"),
        "b.ptx": '.file 1 "b.cu"\n' + giving("f", "\n.loc 1 42 0\ntrap;", ".visible"),
    }
    outcome = ptxrun(linked(tmp_path, files))
    outcome.assert_status(3, "fault")
    assert "b.ptx:7:" in outcome.stderr
    assert "b.cu:42" in outcome.said("error")


def test_a_mistake_is_shown_in_its_own_file(ptxrun, tmp_path):
    files = {"a.ptx": declared("f") + calling("f"), "b.ptx": giving("f", "\nmov.b32 %missing, 1;", ".visible")}
    outcome = ptxrun(linked(tmp_path, files))
    outcome.assert_refused("%missing")
    assert "b.ptx:5:" in outcome.stderr


@pytest.mark.simulator
def test_machine_code_is_refused_by_name(ptxrun):
    spec = example("link")
    spec["modules"]["main"]["files"][1] = str(FIXTURES / "link_library.cubin")
    ptxrun(spec).assert_refused("link_library.cubin", "only PTX")
