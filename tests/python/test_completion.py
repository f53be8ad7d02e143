"""Tab completes a program's words in the real shells, which are driven through a terminal."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from support import DECLARATIONS, PENGUINS, STEPS, built, run

PROGRAMS = (PENGUINS, STEPS, DECLARATIONS)
# Each defines Ctrl-T to print the line as it is then, and to clear it.
SETUPS = {
    "bash": """
show() { echo "<<$READLINE_LINE>>"; READLINE_LINE=; }
bind -x '"\\C-t": show'
""",
    "zsh": """
autoload -U compinit && compinit -D -u
show() { print -r -- "<<$BUFFER>>"; BUFFER=; }
zle -N show && bindkey -e && bindkey '^T' show
""",
}


class Shell:
    def __init__(self, name, folder):
        for program in PROGRAMS:
            (folder / program.name).symlink_to(program)
        (folder / "my birds.csv").touch()
        sources = "".join(f"source <({one} completion {name})\n" for one in PROGRAMS)
        (folder / ".zshrc").write_text(SETUPS[name] + sources)
        self.terminal, inner = pty.openpty()
        self.child = subprocess.Popen(
            ["bash", "--rcfile", ".zshrc"] if name == "bash" else ["zsh", "--no-global-rcs"],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=folder,
            env={"HOME": folder, "PATH": f"{folder}:{os.environ['PATH']}", "TERM": "dumb"},
            start_new_session=True,
        )
        os.close(inner)

    def completed(self, line):
        os.write(self.terminal, f"{line}\t\x14".encode())
        seen = b""
        while not (found := re.search(b"<<(.*)>>", seen)):
            assert select.select([self.terminal], [], [], 60)[0], seen
            seen += os.read(self.terminal, 4096)
        return found[1].decode()


@pytest.fixture(scope="module", params=SETUPS)
def shell(request, tmp_path_factory):
    made = Shell(request.param, tmp_path_factory.mktemp("shell"))
    yield made
    made.child.kill()
    made.child.wait()


@pytest.mark.parametrize(
    "line",
    [
        "penguins desc|ribe ",
        "penguins run tu|ne ",
        "./penguins run --store tune ev|aluate ",
        "~/penguins run --quiet tr|ain ",
        "penguins run train --epo|chs ",
        "penguins run train --store 'a b' --epochs 3 --overw|rite ",
        "penguins run train --out mo|del=",
        "penguins run tune --on s|lurm ",
        "penguins run simple --until=ev|aluate ",
        "penguins run clean --penguins my|\\ birds.csv ",
        "penguins run clean --penguins=my|\\ birds.csv ",
        "penguins run clean --out samples=my|\\ birds.csv ",
        "penguins runs unt|ag ",
        "penguins runs restore paper --t|o ",
        "penguins export kfp tune --ima|ge ",
        "penguins export sn|akemake ",
        "penguins why my|\\ birds.csv ",
        "penguins gc --keep|-runs ",
        "steps run params --learning-r|ate ",
        "steps run params --mode ex|act ",
        "steps run params --mode=ex|act ",
        "steps run params --fit f|alse ",
        "steps run params --fit --epo|chs ",
        "declarations run plan --x.train.d|epth ",
        "declarations run load --extra.size l|arge ",
        "steps run no_such_step --x|",
    ],
)
def test_tab_adds_what_follows_the_bar(shell, line):
    typed, added = line.split("|")
    assert shell.completed(typed) == typed + added


def offered(program, line):
    lines = run(program, "completion", "answer", input=f"prog {line}\n").stdout.splitlines()
    return [line.split(" ")[-1] + one.partition(":")[0] for one in lines]


def test_only_what_the_command_takes_is_offered():
    hello = built("examples/hello")
    assert offered(hello, "") == ["run", "describe", "export", "show", "gc", "completion"]
    flags = offered(hello, "run screen ")
    assert flags[:2] == ["--readings", "--limit"]
    assert "--store" in flags and not {"--jobs", "--deliver", "--hot"} & {*flags}
    assert "--jobs" in offered(PENGUINS, "run tune --")
    assert offered(PENGUINS, "export dot tune --") == []
    assert [*Path().iterdir()] == [Path("s")]


def test_each_flag_that_help_shows_is_offered():
    for program, name in [(STEPS, "params"), (DECLARATIONS, "plan"), (PENGUINS, "tune")]:
        shown = re.findall(r"^ +(--\S+)", run(program, "run", name, "--help").stdout, re.MULTILINE)
        assert offered(program, f"run {name} --") == shown


def test_another_shell_is_refused():
    assert "takes bash or zsh" in run(STEPS, "completion", "fish", code=2).stderr
