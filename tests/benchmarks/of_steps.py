"""What one step costs: to compile, to start, to call from Python and to hand over."""

import os
import sys
from functools import partial

import daemons
from support import ROOT
from timing import (
    HERE,
    PROGRAMS,
    WORK,
    compare,
    cpu_time,
    empty,
    folder_on,
    not_compared,
    ours,
    peer,
    release_tree,
    timed,
    whole,
)


def small_steps():
    python = os.environ["STEPBIND_PEERS"] + "/bin/python"
    with (
        folder_on("tmpfs") as memory,
        folder_on("tmpfs") as kale,
        folder_on("disk") as disk,
        folder_on("disk") as other,
    ):
        for folder in (memory, disk):
            (folder / "x.json").write_text("1")
        trivial = [PROGRAMS / "trivial", "run", "increment", "--store"]
        compare(
            "A trivial step, whole process, tmpfs",
            {
                "stepbind --no-sync": lambda: whole(*trivial, memory, "--no-sync", repeats=300),
                "an empty static program": lambda: whole(PROGRAMS / "empty", repeats=300),
                "Kale's load and save": lambda: whole(
                    python, HERE / "peers.py", "kale", kale, repeats=2
                ),
            },
            rounds=21,
            answer=not_compared,
        )
        assert (memory / "y.json").read_text() == "2\n"
        assert (kale / "y.dillpkl").read_bytes().endswith(b"K\x02.")
        compare(
            "A trivial step, whole process, disk",
            {
                "stepbind, durable": lambda: whole(*trivial, disk, repeats=100),
                "stepbind --no-sync": lambda: whole(*trivial, disk, "--no-sync", repeats=100),
            },
        )
        sixteen = {
            "stepbind": lambda: whole(WORK, "run", "sixteen", "--store", disk),
            "a sync pair for each": lambda: whole(PROGRAMS / "yardsticks", "sync-pairs", other),
        }

        def last_value(name):
            return ((disk if "stepbind" in name else other) / "p.json").read_text()

        def remove_values():
            for path in [*disk.glob("?.json"), *other.glob("?.json")]:
                path.unlink()
            os.sync()

        unsynced = {"stepbind --no-sync": lambda: whole(*ours("sixteen", disk))}
        compare(
            "16 durable outputs, replacing others",
            sixteen | unsynced,
            rounds=101,
            answer=last_value,
        )
        compare(
            "16 new durable outputs", sixteen, rounds=101, answer=last_value, before=remove_values
        )


def checkpoints():
    with folder_on("disk") as top:

        def best_of_three(name, flags):
            """On a virtual machine, every second large write may wait for the host's memory."""

            def once():
                os.sync()
                return timed(WORK, "timed", "run", "--store", top / name, *flags, name)

            return min(once() for _ in range(3))

        for title, flags in {"durable": [], "--no-sync": ["--no-sync"]}.items():
            compare(
                f"Save 512 MiB in place of the last, {title}",
                {
                    "as an output": partial(best_of_three, "save", flags),
                    "as a checkpoint": partial(best_of_three, "checkpoint", flags),
                },
                answer=not_compared,
            )
        (saved,) = (top / "checkpoint").rglob("*.npy")
        assert saved.read_bytes() == (top / "save/x.npy").read_bytes()


def from_python():
    with folder_on("disk") as top:
        compare(
            "A trivial call from Python",
            {
                how: lambda how=how: peer("trivial_call", how, PROGRAMS / "trivial", top)
                for how in ("process", "package")
            },
        )
        compare(
            "512 MiB in and out from Python",
            {
                how: lambda how=how: peer("large_call", how, WORK, top)
                for how in ("by hand", "package")
            },
        )


def vineyard_store():
    import vineyard

    with daemons.daemon(size="2Gi") as daemon, folder_on("tmpfs") as top:
        client = vineyard.connect(daemon.socket)

        def hand_over(store):
            return lambda: (
                timed(WORK, "timed", *ours("save", store)[1:]) + whole(*ours("sum", store))
            )

        def forget():
            empty(top / "s")
            for object_id in client.list_names("*").values():
                client.delete(object_id)

        compare(
            "Hand over 512 MiB, and sum it",
            {
                "stepbind, Vineyard": hand_over(daemon.store),
                "Vineyard's Python put and get": lambda: timed(
                    sys.executable, HERE / "peers.py", "vineyard_handover", daemon.socket
                ),
                "stepbind, directory on tmpfs": hand_over(top / "s"),
            },
            before=forget,
        )


def compile_runtime(folder, levels):
    """The files at the same time."""
    flags = f"-std=c++20 -fPIC -DSTEPBIND_COMPILED -I{ROOT}/include -xc++ -c"
    lines = [
        f"g++ {flags} {level} - -o {folder}/{name}.o <<<'#include <stepbind/{name}>' & ids+=($!)"
        for name, level in levels.items()
    ]
    script = "\n".join([*lines, 'for id in "${ids[@]}"; do wait "$id" || exit; done'])
    return whole("/bin/bash", "-c", script)


def compiling():
    with folder_on("tmpfs") as folder:
        step = """namespace sb = stepbind;
            int f(int x) { return x; }
            constexpr auto s = sb::step<"s">(f, sb::in<"x">, sb::out<"x">);"""
        (folder / "declare.cpp").write_text("#include <stepbind/step.hpp>\n" + step)
        for count in (1, 50):
            tasks = "".join(
                f'x = g.add("t{i}", s, sb::arg<"x"> = x)[sb::out<"x">];\n' for i in range(count)
            )
            wiring = f"""constexpr auto p = sb::pipeline<"p">([](sb::graph& g) {{
                auto x = g.input<int>("x"); {tasks} }});"""
            (folder / f"{count}.cpp").write_text(
                "#include <stepbind/stepbind.hpp>\n" + step + wiring
            )

        def build(source, *flags, tree=ROOT):
            words = ["g++", "-std=c++20", *flags, f"-I{tree}/include", "-c", source]
            return lambda: cpu_time(*words, "-o", folder / "out.o")

        hello = ROOT / "examples/hello/hello.cpp"
        compiled = "-DSTEPBIND_COMPILED"
        release = release_tree()
        build_old = partial(build, release / "examples/hello/hello.cpp", tree=release)
        for level, rounds in (("-O0", 9), ("-O2", 3)):
            compare(
                f"Compile at {level} with g++, CPU time",
                {
                    "a hand-written nlohmann_json step": build(HERE / "by_hand.cpp", level),
                    "hello, compiled mode": build(hello, level, compiled),
                    "the same in release 0.2.0": build_old(level, compiled),
                    "hello, header-only": build(hello, level),
                    "header-only in release 0.2.0": build_old(level),
                    "a file that only declares a step": build(folder / "declare.cpp", level),
                },
                rounds=rounds,
            )
        compare(
            "Compile the runtime, wall time",
            {
                "as one file at -O2": lambda: compile_runtime(folder, {"runtime.hpp": "-O2"}),
                "as CMake and Meson do": lambda: compile_runtime(
                    folder, {"steps_runtime.cpp": "-O2", "pipelines_runtime.cpp": "-O1"}
                ),
            },
            rounds=1,
            warm_up=False,
            answer=not_compared,
        )
        compare(
            "Check a pipeline at -O0, compiled mode, CPU time",
            {f"{n} task(s)": build(folder / f"{n}.cpp", compiled) for n in (1, 50)},
            rounds=5,
        )
