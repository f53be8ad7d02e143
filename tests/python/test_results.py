"""A result is used only for the code and the content that it was made from."""

import json
import mmap
import os
import pickle
import random
import shutil
import signal
import threading
import time
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from support import RESULTS, ROOT, built, eventually, run, start, step, stored, unsanitized

MIB = 1 << 20


@pytest.fixture
def ran(orders):
    """Runs a pipeline, and returns the names of the steps that called their function."""

    def go(name, *flags, **options):
        go.done = step(RESULTS, name, *flags, **options)
        return orders.take_ran()

    return go


def launch(name, *flags):
    return start(RESULTS, "run", "--store", "s", "--no-sync", name, *flags)


def put(path, text):
    """Replaces a file by a rename."""
    Path("draft").write_text(str(text))
    os.replace("draft", path)


def save_parts(folder, values):
    os.mkdir(folder)
    for i, value in enumerate(values):
        np.save(f"{folder}/{i}.npy", np.full(2, float(value)))


def firsts(folder):
    return [np.load(path)[0] for path in sorted(Path(folder).glob("*.npy"))]


def bytes_read(name, *flags):
    """By the runner and all its jobs, less what starting a process takes. Mappings do not count."""
    script = '"$@" >/dev/null && cat /proc/$$/io'
    words = [RESULTS, "run", "--store", "s", "--no-sync", "--quiet", name, *flags]
    return int(run("sh", "-c", script, "sh", *words).stdout.split()[1])


def ask(*words, program=RESULTS, **options):
    return json.loads(run(program, "task", *words, "--store", "s", **options).stdout)


def run_jobs(task, *flags):
    for entry in ask("plan", "--no-sync", "--task", task, *flags):
        if entry["reason"]:
            run(RESULTS, "task", "run", "--store", "s", input=entry["job"])


def test_a_map_never_mixes_two_versions_of_its_list(ran, orders):
    put("s/xs.json", [1, 2, 3, 4, 5])
    ran("scaled", "--by", 1000)
    put("s/xs.json", [1, 2, 3])
    orders.give("3", "hang")
    with launch("scaled") as runner:
        eventually(lambda: orders.processes("3"))
        put("s/xs.json", [1, 2, 3, 7, 8])
        orders.withdraw("3")
        assert runner.wait() == 0
    assert stored("ys") == [2, 4, 6]


def test_two_maps_never_see_two_versions_of_one_input(orders):
    save_parts("s/x", [1, 2])
    orders.give("deploy", "hang")
    with launch("two_maps") as runner:
        eventually(lambda: orders.processes("deploy"))
        shutil.rmtree("s/x")
        save_parts("s/x", [5, 6])
        orders.withdraw("deploy")
        assert "input `x`: x changed while the pipeline ran" in runner.communicate()[1]
    assert runner.returncode == 3
    assert not Path("s/first.parts").exists()


def test_an_engine_is_given_no_job_on_results_of_another_version():
    save_parts("s/x", [1, 2])
    for task in ("first", "between"):
        run_jobs(task, "two_maps")
    np.save("s/x/1.npy", np.full(2, 9.0))
    for words in (["plan", "--task", "second"], ["publish"]):
        refusal = run(RESULTS, "task", *words, "--store", "s", "two_maps", code=3).stderr
        assert "task `first` is not this run's, as input `x` changed" in refusal


@pytest.mark.parametrize("size", [0, MIB], ids=["small", "large"])
@pytest.mark.parametrize("way", ["rename", "link", "in place"])
def test_a_file_that_is_swapped_and_put_back_leaves_no_result(ran, orders, way, size):
    for name in ("old", "new"):
        Path(name).write_text(f"{name}\n" + " " * size)

    def become(name):
        if way == "in place":
            shutil.copyfile(name, "note.txt")
        elif way == "link":
            os.symlink(name, "draft")
            os.replace("draft", "note.txt")
        else:
            if Path("note.txt").exists():
                os.rename("note.txt", "new" if name == "old" else "old")
            os.rename(name, "note.txt")

    become("old")
    orders.give("before", "hang")
    orders.give("after", "hang")
    with launch("peeking", "--note", "note.txt") as runner:
        for moment, name in (("before", "new"), ("after", "old")):
            eventually(lambda moment=moment: orders.processes(moment))
            become(name)
            orders.withdraw(moment)
        assert runner.wait() == 3
    ran("peeking", "--note", "note.txt")
    assert stored("seen") == "note.txt: old"


def test_a_job_does_not_start_on_another_value_than_its_key_names(orders):
    put("note.txt", "one")
    (entry,) = ask("plan", "--task", "peek", "peeking", "--note", "note.txt")
    put("note.txt", "two")
    refusal = run(RESULTS, "task", "run", "--store", "s", input=entry["job"], code=3).stderr
    assert refusal.startswith("peek: input `note`: note.txt changed while the pipeline ran")
    assert orders.take_ran() == []


@pytest.fixture
def rebuilt():
    shutil.copy(RESULTS, "rebuilt")
    with open("rebuilt", "ab") as program:
        program.write(b"\0")
    return "./rebuilt"


def test_a_job_refuses_other_code_than_planned_it(orders, rebuilt):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    refusal = run(rebuilt, "task", "run", "--store", "s", input=entry["job"], code=3).stderr
    assert refusal.startswith("deploy: the job was planned by other code")
    assert orders.take_ran() == []
    shutil.copy(RESULTS, "copy")
    run("./copy", "task", "run", "--store", "s", input=entry["job"])
    run(rebuilt, "task", "publish", "--store", "s", "deploying", "--v", "1", code=3)


def test_a_dry_run_says_that_the_code_changed(ran, rebuilt):
    ran("filled")
    assert step(rebuilt, "filled", "--dry-run").stdout == (
        "fill: would run, as its code changed\ntimes: would run, as its code changed\n"
    )


def test_a_result_is_withdrawn_when_its_task_starts_again(ran, orders):
    ran("deploying", "--v", 1)
    orders.give("deploy", "hang-once")
    with launch("deploying", "--v", 2) as runner:
        eventually(lambda: not (orders.folder / "deploy").exists())
        runner.kill()
    orders.take_ran()
    assert ran("deploying", "--v", 1) == ["deploy"]


def test_the_name_of_a_file_counts_only_for_a_step_that_can_see_it(ran):
    for name in ("jan.txt", "feb.txt", "feb.TXT"):
        put(name, "same")
        ran("peeking", "--note", name)
        assert stored("seen") == f"{name}: same"
    for name, jobs in (("a.json", ["1"]), ("b.json", [])):
        put(name, [1])
        assert ran("scaled", "--xs", name) == jobs


@pytest.mark.parametrize(
    "change",
    ["chmod +x in/a", "mv in/a in/b", "mkdir in/empty", "touch in/.hidden", "rm in/a; mkdir in/a"],
)
def test_all_that_a_step_can_see_of_a_folder_counts(ran, change):
    os.mkdir("in")
    Path("in/a").touch()
    ran("passing", "--folder", "in")
    os.utime("in/a", (0, 0))
    assert ran("passing", "--folder", "in") == []
    run("sh", "-c", change)
    assert ran("passing", "--folder", "in") == ["pass_folder"]


def test_an_input_that_holds_the_store_is_refused(ran):
    assert ran("passing", "--folder", ".", code=3) == []
    assert "give --store a folder outside it" in ran.done.stderr


@pytest.mark.parametrize("file", ["x.npy", "model.npy"])
def test_an_edit_to_a_remembered_file_is_noticed_though_size_and_date_stay(ran, file):
    np.save("s/x.npy", np.ones(MIB))
    ran("training")
    before = os.stat(f"s/{file}")
    with open(f"s/{file}", "r+b") as edited:
        edited.seek(-8, os.SEEK_END)
        edited.write(np.float64(5).tobytes())
    os.utime(f"s/{file}", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ran("training") == ["train"]
    assert np.load("s/model.npy")[-1] == (10 if file == "x.npy" else 2)


@pytest.mark.parametrize("medium", ["disk", "tmpfs"])
@pytest.mark.parametrize("mapped", ["before", "after"])
def test_a_write_through_a_mapping_is_noticed(ran, medium, mapped, request):
    path = Path("x.npy" if medium == "disk" else f"/dev/shm/stepbind-test-{os.getpid()}.npy")
    path = path.resolve()
    request.addfinalizer(path.unlink)
    np.save(path, np.ones(MIB))
    if mapped == "after":
        ran("training", "--x", path)
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for value in (3, 4):
            assert memory[-8:] != np.float64(value).tobytes()  # A read comes first, as in `+=`.
            memory[-8:] = np.float64(value).tobytes()
            ran("training", "--x", path)
            assert np.load("s/model.npy")[-1] == 2 * value


@unsanitized
def test_a_resume_reads_nothing_unless_told_to_rehash(ran):
    np.save("s/x.npy", np.ones(4 * MIB))
    ran("training")
    assert bytes_read("training") < MIB
    assert bytes_read("training", "--rehash") > 64 * MIB
    assert bytes_read("training") < MIB


def test_damage_to_the_remembered_digests_changes_no_result(ran):
    np.save("s/x.npy", np.ones(MIB))
    ran("training")
    path = Path("s/.stepbind/digests/training")
    lines = path.read_text().splitlines(keepends=True)
    swapped = [a[:33] + b[33:] for a, b in zip(lines, lines[1:] + lines[:1], strict=True)]
    for damaged in ("".join(swapped), "".join(lines)[5:-5], "\0" * 100):
        path.write_text(damaged)
        assert ran("training") == []


@unsanitized
def test_each_tensor_of_a_list_is_read_by_its_own_job_only(ran):
    ran("filled", "--last", 0)
    assert bytes_read("filled", "--last", 400, "--size", 1000) < 40 * MIB
    assert firsts("s/y.parts") == [2 * i for i in range(1, 401)]


@unsanitized
def test_a_tensor_that_all_elements_share_is_hashed_once(ran):
    ran("filled", "--last", 0)
    np.save("s/table.npy", np.arange(8.0 * MIB))
    put("s/xs.json", list(range(100)))
    assert 64 * MIB < bytes_read("one_table") < 64 * MIB + 2 * RESULTS.stat().st_size
    assert stored("y") == list(range(100))


def test_the_plan_of_a_map_that_shares_a_whole_map_is_linear():
    sizes = []
    for count in (30, 120):
        put("s/xs.json", list(range(count)))
        run_jobs("scale", "ranked")
        sizes.append(len(json.dumps(ask("plan", "--task", "rank", "ranked"))))
    assert sizes[1] < 4.2 * sizes[0]
    step(RESULTS, "ranked")
    assert stored("y") == list(range(120))


@unsanitized
def test_a_resume_looks_at_each_file_of_a_folder_once_and_writes_only_its_record():
    count = 2000
    os.mkdir("in")
    for i in range(count):
        Path(f"in/{i}").write_text(str(i))
    logged = {"LD_PRELOAD": built("tests/libinject.so"), "FAULT_LOG": "calls"}
    for _ in range(2):
        run(RESULTS, "run", "passing", "--store", "s", "--folder", "in", env=logged)
    calls = [line.split("\t") for line in Path("calls").read_text().splitlines()]
    assert [call[0] for call in calls if call[1].endswith("in/7")] == ["stat"]
    assert sum(call[0] in ("open", "pread") for call in calls) < 50
    changes = {"create", "write", "rename", "link", "unlink", "fsync"}
    assert all("/runs/passing/" in call[1] for call in calls if call[0] in changes)
    assert len(os.listdir("s/same")) == count


@pytest.mark.parametrize("name", ["scaled", "pure_scaled"])
def test_only_an_element_that_is_put_in_front_runs(ran, name):
    put("s/xs.json", [1, 2, 3])
    ran(name)
    put("s/xs.json", [9, 1, 2, 3])
    assert "would run 1 of 4 parts" in step(RESULTS, name, "--dry-run").stdout
    assert ran(name) == ["9"]
    assert run(RESULTS, "show", "--store", "s", f"{name}/scale/1/y").stdout == "2\n"
    put("s/xs.json", [3, 9, 2])
    assert (ran(name), stored("ys")) == ([], [6, 18, 4])


def test_equal_elements_of_a_step_that_is_not_pure_each_have_their_effect(ran):
    put("s/xs.json", [1, 1])
    assert ran("scaled") == ["1", "1"]
    put("s/xs.json", [2, 1, 1, 1])
    assert ran("scaled") == ["1", "2"]


def test_a_tensor_that_is_put_in_front_of_a_tasks_list_is_the_only_one_to_run(ran):
    ran("filled")
    assert ran("filled", "--first", 0) == ["0", "fill"]
    assert firsts("s/y.parts") == [0, 2, 4, 6]


@pytest.mark.parametrize("form", ["x.pkl", "x.json", "x"])
def test_a_tensor_that_is_put_in_front_of_an_input_is_the_only_one_to_run(ran, form):
    for values, jobs in (([1, 2], ["1", "2"]), ([7, 1, 2], ["7"]), ([7, 1, 2], [])):
        arrays = [np.full(2, float(value)) for value in values]
        Path("x.pkl").write_bytes(pickle.dumps(arrays))
        put("x.json", [array.tolist() for array in arrays])
        shutil.rmtree("x", ignore_errors=True)
        save_parts("x", values)
        assert ran("tensors", "--x", form) == jobs
        assert firsts("s/y.parts") == [2 * value for value in values]


def save_samples(*samples):
    """A bundle with a struct for each (name, pixels, extra)."""
    shutil.rmtree("x.bundle", ignore_errors=True)
    os.mkdir("x.bundle")

    def attach(value):
        name = f"{len(os.listdir('x.bundle'))}.npy"
        np.save(f"x.bundle/{name}", np.array(value, dtype=float))
        return name

    data = [
        {
            "name": name,
            "pixels": pixels and attach(pixels),
            "extra": {"int": extra} if type(extra) is int else {"tensor<double>": attach(extra)},
        }
        for name, pixels, extra in samples
    ]
    put("x.bundle/_value.json", json.dumps(data))


def test_a_struct_in_a_bundle_is_known_by_its_data_and_its_own_files(ran):
    old = [("a", [1], 10), ("b", None, [20]), ("c", None, 30)]
    save_samples(*old)
    assert ran("samples", "--x", "x.bundle") == ["a", "b", "c"]
    save_samples(("new", [4], [40]), *old)
    assert ran("samples", "--x", "x.bundle") == ["new"]
    assert stored("y") == ["new=44", "a=11", "b=20", "c=30"]
    np.save("x.bundle/3.npy", np.array([25.0]))
    assert (ran("samples", "--x", "x.bundle"), stored("y")[2]) == (["b"], "b=25")


def test_text_in_a_bundle_is_not_taken_for_the_file_that_it_resembles(ran):
    for name in ("0.npy", "1.npy"):
        save_samples((name, [1], [1]))
        ran("samples", "--x", "x.bundle")
        assert stored("y") == [f"{name}=2"]


def test_a_map_that_shrinks_leaves_nothing_of_its_other_elements(ran):
    put("s/xs.json", list(range(50)))
    ran("scaled")
    put("s/xs.json", [0, 1, 49])
    assert ran("scaled") == []
    assert len(list(Path("s/.stepbind/results-v2").rglob("_results"))) == 3
    assert len(os.listdir("s/.stepbind/logs/scaled")) == 3
    assert run(RESULTS, "show", "--store", "s").stdout.count("scaled/scale/") == 3


def test_the_logs_of_elements_that_are_gone_are_removed(ran):
    logs = Path("s/.stepbind/logs/tensors")
    save_parts("x", [1, 2, 3])
    ran("tensors", "--x", "x/*")
    os.remove("x/1.npy")
    ran("tensors", "--x", "x/*")
    assert sorted(os.listdir(logs)) == ["times.0.npy.log", "times.2.npy.log"]
    (logs / "times.earlier.npy.log").touch()
    run(RESULTS, "gc", "--store", "s")
    assert len(os.listdir(logs)) == 2


def test_a_batch_shares_one_file_and_later_tasks_read_from_it(ran):
    put("s/xs.json", list(range(300)))
    ran("batched")
    assert (stored("ys"), stored("ranks")) == (list(range(0, 600, 2)), list(range(300)))
    assert len(list(Path("s/.stepbind/results-v2").rglob("_results"))) == 2 * 3
    assert not list(Path("s/.stepbind/results-v2").rglob("*.json"))


@unsanitized
def test_a_job_makes_the_same_calls_however_many_jobs_share_its_long_arguments():
    counts = []
    for count in (2000, 4000):
        put("s/xs.json", list(range(count)))
        logged = {"LD_PRELOAD": built("tests/libinject.so"), "FAULT_LOG": "calls"}
        flags = ["--task", "rank", "among", "--all", str(list(range(count)))]
        entry = ask("plan", *flags, env=logged)[-1]
        assert len(entry["job"]) < 4096
        run(RESULTS, "task", "run", input=entry["job"], env=logged)
        counts.append(Path("calls").read_text().count("readdir"))
    assert counts[0] == counts[1] < 20


def test_a_log_follows_its_element(ran):
    logs = Path("s/.stepbind/logs/scaled")
    for xs in ([1, 2, 3], [9, 3, 1], [1]):
        put("s/xs.json", xs)
        ran("scaled")
        assert [path.read_text() for path in sorted(logs.iterdir())] == [
            f"a line from {x}\n" for x in xs
        ]


def test_a_job_of_an_outdated_plan_has_no_effect(ran, orders):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    ran("deploying", "--v", 2)
    refusal = run(RESULTS, "task", "run", input=entry["job"], code=3).stderr
    assert "its task has been planned again" in refusal
    assert ran("deploying", "--v", 2) == []


def test_a_job_that_is_overtaken_by_a_later_run_withdraws_that_runs_result(ran, orders):
    (entry,) = ask("plan", "--task", "deploy", "deploying", "--v", "1")
    Path("job").write_text(entry["job"])
    orders.give("deploy", "hang")
    with start("sh", "-c", f"exec {RESULTS} task run <job") as late:
        eventually(lambda: orders.processes("deploy"))
        late.send_signal(signal.SIGSTOP)
        orders.withdraw("deploy")
        ran("deploying", "--v", 2)
        late.send_signal(signal.SIGCONT)
        assert late.wait() == 3
    assert ran("deploying", "--v", 2) == ["deploy"]


def test_a_supervisor_retries_times_out_and_reports(orders):
    put("s/xs.json", [1, 2, 3, 4])
    for name, order in (("1", "throw-once"), ("2", "hang"), ("3", "bad-input")):
        orders.give(name, order)
    jobs = "\n".join(entry["job"] for entry in ask("plan", "--task", "scale", "supervised"))
    reports = ask("run", "--supervise", input=jobs)
    assert [(one["attempts"], one["exit_code"], one["failure"]) for one in reports] == [
        (2, 0, None),
        (2, 1, "timed out after 2.00 s"),
        (1, 3, "failed with exit status 3"),
        (1, 0, None),
    ]
    assert "a line from 3" in reports[2]["log"]
    for name in "23":
        orders.withdraw(name)
    orders.take_ran()
    assert [one["failure"] for one in ask("run", "--supervise", input=jobs)] == [None] * 4
    assert orders.take_ran() == ["2", "3"]


@pytest.mark.parametrize("writer", ["gcc", "clang"])
def test_the_tasks_of_a_version_1_store_run_once_more(writer):
    shutil.copytree(ROOT / f"tests/released/0.1.0/store-{writer}", "old", symlinks=True)
    manual = [built("tests/released/manual")]
    (old,) = json.loads(run(*manual, "runs", "--store", "old", "--json").stdout)
    assert (old["parameters"], old["outputs"], len(old["tasks"])) == ({"n": 4}, {}, 8)
    assert "task sum: done" in run(*manual, "runs", "show", old["id"], "--store", "old").stdout
    run(*manual, "runs", "restore", old["id"], "--store", "old", code=3)
    wired = [*manual, "run", "wired", "--store", "old"]
    assert "count: would run, as an earlier release" in run(*wired, "--dry-run").stdout
    run(*wired)
    assert "count: cached" in run(*wired, "--dry-run").stdout


class Inputs:
    """The inputs of the pipeline `everything`, and every version that each has had."""

    def __init__(self, chance):
        self.chance = chance
        self.now = {"xs": (1, 2), "parts": (3, 4), "note": "n0"}
        self.had = {}
        os.mkdir("s/parts")
        for name in self.now:
            self.write(name, self.now[name], in_place=False)
        self.forget()

    def forget(self):
        self.had = {name: {value} for name, value in self.now.items()}

    def write(self, name, value, in_place):
        # Padding makes a file large enough for its digest to be remembered.
        padding = " " * self.chance.choice([0, 300_000])
        if name == "parts":
            for i, number in enumerate(value):
                if number != self.now[name][i] or not Path(f"s/parts/{i}.npy").exists():
                    np.save("draft.npy", np.full(2, float(number)))
                    self.replace(f"s/parts/{i}.npy", Path("draft.npy").read_bytes(), in_place)
        elif name == "xs":
            self.replace("s/xs.json", f"{list(value)}{padding}".encode(), in_place)
        else:
            self.replace("note.txt", f"{value}\n{padding}".encode(), in_place)
        self.now[name] = value

    def replace(self, path, content, in_place):
        if not in_place or len(content) != os.path.getsize(path):
            Path("draft").write_bytes(content)
            return os.replace("draft", path)
        before = os.stat(path)
        with open(path, "r+b", buffering=0) as file:
            file.write(content[:200])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return None

    def change(self):
        chance, parts = self.chance, list(self.now["parts"])
        parts[chance.randrange(2)] = chance.randrange(1, 5)
        name, value = chance.choice(
            [
                ("xs", tuple(chance.choices(range(1, 5), k=chance.choice([0, 2, 2, 2, 5])))),
                ("parts", tuple(parts)),
                ("note", f"n{chance.randrange(3)}"),
            ]
        )
        self.had[name].add(value)
        self.write(name, value, in_place=chance.random() < 0.5)

    def summaries(self, by):
        """What a fresh run gives, for each choice of one version of each input."""
        for xs, parts, note in product(*self.had.values()):
            whole = [number for number in parts for _ in range(2)]
            ranks = [sum(y < x for y in xs) for x in xs]
            scaled = [by * number for number in whole]
            yield [[by * x for x in xs], ranks, scaled, whole, f"note.txt: {note}", note]


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPBIND_MODEL_SEEDS", "3"))))
def test_every_success_is_that_of_a_fresh_run_on_one_version_of_the_inputs(seed):
    chance = random.Random(seed)
    inputs = Inputs(chance)
    shared = ["--cache", "shared"] if seed % 2 else []

    def collect():
        rule = chance.choice([[], ["--keep-runs", "0"], ["--max-size", "0"], ["--max-size", "60K"]])
        run(RESULTS, "gc", "--store", "s", *shared, *rule)

    def damage():
        kept = sorted([*Path("s/.stepbind").glob("[rv][ea]*/**/*"), *Path("shared").rglob("*")])
        if kept := [path for path in kept if path.is_file()]:
            path = chance.choice(kept)
            content = path.read_bytes()
            at = chance.randrange(len(content) + 1)
            changed = content[:at] + content[at:].replace(b"2", b"3", 1)
            path.write_bytes(chance.choice([changed, content[:at]]))

    took, codes = 0.1, []
    for _ in range(60):
        for action in chance.choices([inputs.change, inputs.change, collect, damage], k=2):
            action()
        inputs.forget()
        by = chance.randrange(2, 4)
        during = chance.choices(["change", "change", "gc", "kill"], k=chance.choice([0, 1, 1, 2]))
        began = time.monotonic()
        with launch("everything", "--note", "note.txt", "--by", by, *shared) as runner:
            reader = threading.Thread(target=runner.communicate)
            reader.start()
            for what in during:
                time.sleep(chance.random() * took / 2)
                kill = runner.kill if chance.random() < 0.5 else runner.terminate
                {"change": inputs.change, "gc": collect, "kill": kill}[what]()
            reader.join()
        if not during:
            took = time.monotonic() - began
        allowed = {0} | ({3} if "change" in during else set())
        allowed |= {1, -signal.SIGKILL, -signal.SIGTERM} if "kill" in during else set()
        assert runner.returncode in allowed, during
        if runner.returncode == 0:
            assert stored("summary") in list(inputs.summaries(by)), during
        codes.append(runner.returncode)
    assert 20 < codes.count(0) < len(codes)
