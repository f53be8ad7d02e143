"""Steps made by C++26 reflection. .ci/run sets STEPBIND_CXX26 to a compiler and its flags."""

import json
import os
import shlex
from pathlib import Path

from support import ROOT, run, step, stored

MARKS = """
#include <stepbind/reflect.hpp>
#include <stepbind/stepbind.hpp>
#include <expected>
namespace sb = stepbind;
int minus(sb::context&, int left, int right) { return left - right; }
constexpr auto s = sb::reflect<^^minus>(sb::out<"rest">, sb::param<"right">(1), sb::param<"left">);
struct Split { int low; int high; };
struct BankAccount {
    int balance;
    void deposit(int amount, int* before) { *before = balance; balance += amount; }
    std::expected<Split, std::string> split() const {
        if (balance < 0) return std::unexpected("it is overdrawn");
        return Split{balance / 2, balance - balance / 2};
    }
    int scaled(int factor) const { return balance * factor; }
    int scaled(int factor, int divisor) const { return balance * factor / divisor; }
};
double area(double side) { return side * side; }
double area(double width, double height) { return width * height; }
int main(int argc, char** argv) {
    return sb::run_cli(argc, argv, s, sb::pipeline<"p">(s),
        sb::reflect<^^BankAccount::deposit>(sb::out_param<"before">.single(),
            sb::in_out<"bank_account">, sb::param<"amount">),
        sb::reflect<^^BankAccount::split>(),
        sb::reflect<sb::overload<int, int>(&BankAccount::scaled)>(sb::param<"factor">,
            sb::param<"divisor">(2), sb::out<"y">),
        sb::reflect<sb::overload<double, double>(area)>(sb::param<"width">,
            sb::param<"height">, sb::out<"y">));
}
"""


def build(source):
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", f"-I{ROOT}/include"]
    run(*shlex.split(os.environ["STEPBIND_CXX26"]), *strict, source, "-o", "program")


def test_the_example_takes_its_names_from_its_function():
    build(ROOT / "examples/reflect/reflect.cpp")
    step("./program", "screen", "--readings", ROOT / "examples/hello/readings.csv", "--limit", 40)
    assert (stored("hot"), stored("missing")) == (["boiler"], 1)


def test_marks_in_any_order_members_overloads_and_expected():
    Path("marks.cpp").write_text(MARKS)
    build("marks.cpp")
    assert step("./program", "p", "--left", 5).stdout == "rest: 4\n"
    (described,) = json.loads(run("./program", "describe", "minus").stdout)["steps"]
    assert [port["name"] for port in described["parameters"]] == ["left", "right"]

    Path("s/bank_account.json").write_text('{"balance": 2}')
    assert "before: 2" in step("./program", "deposit", "--amount", 3).stdout
    assert step("./program", "split").stdout == "low: 2\nhigh: 3\n"
    assert step("./program", "scaled", "--factor", 4).stdout == "y: 10\n"
    assert step("./program", "area", "--width", 2, "--height", 3).stdout == "y: 6.0\n"
    step("./program", "deposit", "--amount", -9)
    assert step("./program", "split", code=1).stderr.endswith("\nsplit: it is overdrawn\n")


def test_the_released_program_still_works():
    build(ROOT / "tests/released/0.2.0/reflect.cpp")
    assert step("./program", "divide", "--number", 7).stdout == "quotient: 3\nrest: 1\n"
    assert step("./program", "area", "--side", 3).stdout == "y: 9.0\n"
