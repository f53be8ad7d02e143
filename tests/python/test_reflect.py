"""Steps made by C++26 reflection. .ci/run sets STEPBIND_CXX26 to a compiler and its flags."""

import json
import os
import shlex
from pathlib import Path

from support import ROOT, run, step, stored

MARKS = """
#include <stepbind/reflect.hpp>
#include <stepbind/stepbind.hpp>
namespace sb = stepbind;
int minus(sb::context&, int left, int right) { return left - right; }
constexpr auto s = sb::reflect<^^minus>(sb::out<"rest">, sb::param<"right">(1), sb::param<"left">);
int main(int argc, char** argv) { return sb::run_cli(argc, argv, s, sb::pipeline<"p">(s)); }
"""


def build(source):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", f"-I{ROOT}/include"]
    run(*shlex.split(os.environ["STEPBIND_CXX26"]), *strict, source, "-o", "program")


def test_the_example_takes_its_names_from_its_function():
    build(ROOT / "examples/reflect/reflect.cpp")
    step("./program", "screen", "--readings", ROOT / "examples/hello/readings.csv", "--limit", 40)
    assert (stored("hot"), stored("missing")) == (["boiler"], 1)


def test_marks_in_any_order_cannot_swap_two_ports_of_one_type():
    Path("marks.cpp").write_text(MARKS)
    build("marks.cpp")
    assert step("./program", "p", "--left", 5).stdout == "rest: 4\n"
    (described,) = json.loads(run("./program", "describe", "minus").stdout)["steps"]
    assert [port["name"] for port in described["parameters"]] == ["left", "right"]


def test_the_released_program_still_works():
    build(ROOT / "tests/released/0.1.0/reflect.cpp")
    assert step("./program", "divide", "--number", 7).stdout == "quotient: 3\nrest: 1\n"
