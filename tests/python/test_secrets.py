"""A secret reaches the step that takes it, and no file, output or command line."""

import json
import os
import pickle
import shutil
from pathlib import Path

import pytest
import stepbind.dask
import yaml
from distributed import Client
from engines import cwltool, export, snakemake
from kfp import components
from kubeflow_walker import TaskFailed, Walker, walk
from support import ROOT, SECRETS, run, step, stored

TEXT = "made-up-1f2e3d"
SIZE = len(TEXT)
SCRIPT = """
import os
def measure(token, fail):
    assert "STEPBIND_SECRET" not in str(os.environ) and token.reveal() not in repr(token)
    if fail:
        raise ValueError({"token": token.reveal()})
    return len(token.reveal())
"""


@pytest.fixture(autouse=True)
def no_file_has_it(monkeypatch, tmp_path_factory):
    """Gives a file with the secret, which is outside the folder that is searched."""
    monkeypatch.setenv("KEY", TEXT)
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("tmp").resolve()))
    Path("measure.py").write_text(SCRIPT)
    (file := tmp_path_factory.mktemp("vault") / "value").write_text(TEXT + "\n")
    yield file
    files = [path for path in Path().rglob("*") if path.is_file() and not path.is_symlink()]
    assert [path for path in files if TEXT.encode() in path.read_bytes()] == []


def printed(done):
    assert TEXT not in done.stdout + done.stderr
    return done.stdout + done.stderr


def do(name, *words, **options):
    return printed(step(SECRETS, name, *words, **options))


def ask(*words, **options):
    return printed(run(SECRETS, *words, **options))


def history():
    runs = json.loads(ask("runs", "--store", "s", "--json"))
    texts = [ask("runs", "show", one["id"], "--store", "s") for one in runs]
    texts += [ask("runs", *words, "--store", "s") for words in ([], ["report"])]
    return [*texts, ask("runs", "diff", runs[0]["id"], runs[-1]["id"], "--store", "s")]


@pytest.mark.parametrize("place", ["env", "file"])
def test_a_pipeline_that_fails_is_exported_and_is_reported_on_never_shows_it(place, no_file_has_it):
    source = "env:KEY" if place == "env" else f"file:{no_file_has_it}"
    flags = ["--key", source, "--verbose", "--cache", "cache"]
    do("everywhere", *flags)
    assert [stored(name) for name in ("cpp", "python", "shell")] == [SIZE] * 3
    failure = do("everywhere", *flags, "--fail", code=1, env={"TEST_PRINTS": "1"})
    for hidden in ("sending *** now", "?token=*** answered", "{'token': '***'}", "sh: ***"):
        assert hidden in failure
    assert f"--key {source}" in failure
    assert "?token=***" in do("everywhere", "--key", source, "--fail", "--only=in_cpp", code=1)
    history()
    do("everywhere", "--key", source, "--dry-run")
    ask("task", "plan", "--store", "s", "--task", "in_python", "everywhere", "--key", source)
    ask("describe")
    for language in ("kfp --image i", "cwl", "snakemake", "dot", "mermaid"):
        ask("export", language.split()[0], "everywhere", *language.split()[1:])


@pytest.mark.parametrize("name", ["in_cpp", "in_python", "in_shell"])
def test_a_step_by_itself_gets_it_and_hides_it_when_it_fails(name):
    flag = "--api-token" if name == "in_shell" else "--token"
    assert do(name, flag, "env:KEY") == f"size: {SIZE}\n"
    do(name, flag, "env:KEY", "--fail", code=1)


@pytest.mark.parametrize(("name", "port"), [("in_cpp", "token"), ("native", "key")])
def test_the_secret_itself_and_one_that_is_missing_are_refused_before_anything_runs(name, port):
    Path("empty").write_text("\n")
    Path("spaced").write_text("abc \n")
    Path("wide").write_text("text", "utf-16")
    for source, cause in [
        (TEXT, "env:NAME or file:PATH"),
        ("{{$." + TEXT, "env:NAME or file:PATH"),
        (f"env:{TEXT}", "is not set"),
        ("env:UNSET", "env:UNSET is not set"),
        ("file:absent", "No such file"),
        ("file:empty", "is empty"),
        ("file:spaced", "a space"),
        ("file:wide", "UTF-8"),
    ]:
        refusal = do(name, f"--{port}", source, code=2)
        assert refusal.startswith(f"{name}: parameter `{port}`: ")
        assert cause in refusal
    assert "12345" not in do(name, "--params", "/dev/stdin", input=f'{{"{port}": 12345}}', code=2)
    assert os.listdir("s") == []


@pytest.mark.parametrize(
    ("saved", "size"),
    [("abc", 3), ("abc\r\n", 3), ("\ufeffabc\n\n", 3), ("\n \nabc\n  \n", 3), ("a\nb\n", 4)],
)
def test_a_file_of_one_line_loses_its_ending_and_any_other_is_whole(saved, size):
    Path("f").write_bytes(saved.encode())
    assert do("in_cpp", "--token", "file:f") == f"size: {size}\n"


def test_a_pipe_suits_a_step_and_not_a_pipeline():
    assert do("in_cpp", "--token", "file:/dev/stdin", input=TEXT) == f"size: {SIZE}\n"
    assert "only once" in do("native", "--key", "file:/dev/stdin", input=TEXT, code=2)


def test_it_may_be_optional_or_have_a_default():
    assert [do("maybe"), do("maybe", "--token=env:KEY")] == ["size: 0\n", f"size: {SIZE}\n"]
    assert do("by_default", env={"USUAL": "abc"}) == "size: 3\n"
    assert do("by_default", "--token=env:KEY") == f"size: {SIZE}\n"


@pytest.mark.parametrize("name", ["renew", "renewing"])
def test_it_is_hidden_in_a_note_of_progress_and_once_it_is_renewed(name, no_file_has_it):
    failure = do(name, f"--token=file:{no_file_has_it}", f"--file={no_file_has_it}", code=1)
    assert ("now ***" if name == "renewing" else "now renewed-14") in failure


def test_it_is_no_part_of_a_key():
    do("native", "--key", "env:KEY")
    assert "in_cpp: cached" in do("native", "--key", "env:OTHER", env={"OTHER": "new"})


def test_one_that_is_written_into_the_program_is_refused_and_not_shown():
    for words in ("run hard_coded", "describe", "export dot hard_coded"):
        assert "never as itself" in ask(*words.split(), code=2, env={"TEST_HARD_CODED": "1"})


# ---- Text that is called like a secret


@pytest.mark.parametrize(("name", "port"), [("plain", "api_token"), ("renamed", "login")])
@pytest.mark.parametrize("password", ["made-up-too", "xz"])
def test_text_that_is_called_like_a_secret_is_hidden(name, port, password):
    db = json.dumps({"host": "here", "password": password})
    for flags in (
        [f"--{port}", TEXT, "--db", db],
        [f"--{port}={TEXT}", "--db.host=here", f"--db.password={password}"],
    ):
        do(name, *flags, "--max_token", 1)
        failure = do(name, *flags, "--max_token", 2, code=1)
        assert "here" in failure
        if len(password) < 4:  # Inside other text, it could not be told from a word.
            failure = failure.replace(f"and {password} failed", "")
        assert not [text for text in (failure, *history()) if password in text]
    record = json.loads(ask("runs", "--store", "s", "--json"))[0]["parameters"]
    assert record == {port: "***", "db": {"host": "here", "password": "***"}, "max_token": 2}


def test_such_text_is_hidden_in_a_label_and_in_json_with_a_slip():
    flags = ["--api_token=a", "--max_token=1"]
    do("plain", *flags, "--db={}", f"--label=token={TEXT}")
    do("plain", *flags, f'--db={{"password":"{TEXT}",}}', code=2)
    do("plain", *flags, f"--db={{'password':'{TEXT}'}}", code=2)
    assert "line 1" in do("plain", "--params=/dev/stdin", input=f'{{"api_token":"{TEXT}', code=2)


def test_such_text_in_a_record_of_the_last_release_is_not_shown():
    shutil.copytree(ROOT / "tests/released/0.2.0/store", "s", dirs_exist_ok=True)
    path = next(Path("s/.stepbind/runs/weighed").glob("*.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"parameters": {"apiKey": TEXT}}))
    assert "***" in "".join(history())
    path.unlink()


# ---- Python, Dask and the exports


def test_the_python_package_passes_a_source_or_a_secret(no_file_has_it, monkeypatch):
    program = stepbind.Program(SECRETS, store="s", quiet=True)
    monkeypatch.delenv("KEY")
    monkeypatch.setenv("TEST_PRINTS", "1")
    secret = stepbind.Secret(TEXT)
    for given in (secret, f"file:{no_file_has_it}"):
        assert program.steps.in_python(given) == SIZE
        assert set(program.run("everywhere", key=given).outputs.values()) == {SIZE}
    assert (program.steps.maybe(), program.steps.maybe(None)) == (0, 0)
    for action in (
        lambda: program.run("everywhere", key=TEXT),
        lambda: program.run("everywhere", key=secret, fail=True),
        lambda: program.steps.in_shell(secret, True),
        lambda: program.steps.in_shell(f"file:{no_file_has_it}", True),
        lambda: program.run("plain", api_token=secret, db={}, max_token=1),
        lambda: stepbind.save("s", "x", {"key": secret}),
    ):
        with pytest.raises(stepbind.StepbindError) as refusal:
            action()
        assert TEXT not in str(refusal.value)
    with pytest.raises(TypeError, match="never stored"):
        pickle.dumps(secret)


def test_dask_workers_read_it_themselves(monkeypatch):
    monkeypatch.setenv("TEST_PRINTS", "1")
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:

        def attempt(**params):
            return stepbind.dask.run(SECRETS, "everywhere", client, store="s", params=params)

        assert set(attempt(key="env:KEY").outputs.values()) == {SIZE}
        for params, shown in [
            ({"key": TEXT}, "never as itself"),
            ({"key": stepbind.Secret(TEXT)}, "never as itself"),
            ({"key": "env:KEY", "fail": True}, r"sending \*\*\* now"),
        ]:
            with pytest.raises(stepbind.StepbindError, match=shown) as failure:
                attempt(**params)
            assert TEXT not in str(failure.value)


def test_kubeflow_mounts_a_kubernetes_secret_in_the_pods_that_take_it(no_file_has_it):
    def exported(name, *words):
        return ask("export", "kfp", name, "--image=i", f"--command={SECRETS}", *words)

    spec, platform = yaml.safe_load_all(exported("native"))
    pods = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert list(pods) == ["exec-in-cpp"]
    (mount,) = pods["exec-in-cpp"]["secretAsVolume"]
    default = spec["root"]["inputDefinitions"]["parameters"]["key"]["defaultValue"]
    assert (mount["secretName"], default) == ("key", f"file:{mount['mountPath']}/value")

    spec, _ = yaml.safe_load_all(exported("native", f"--secret=key={no_file_has_it.parent}"))
    assert Walker(spec).run() == {"y": 2 * SIZE}
    loaded = components.load_component_from_text(exported("in_cpp"))
    assert loaded.component_spec.inputs["token"].default == "file:/var/run/stepbind/token/value"
    assert "cannot mount a secret" in ask("export", "kfp-v1", "in_cpp", "--image=i", code=2)


def test_kubeflow_does_not_hand_on_one_that_was_given_as_itself():
    with pytest.raises(TaskFailed, match="env:NAME"):
        walk(SECRETS, "mapped", key=TEXT)
    assert walk(SECRETS, "mapped", key="env:KEY") == {}


def test_cwl_takes_it_as_a_file(no_file_has_it):
    for name, port, outputs in [("native", "key", {"y": 2 * SIZE}), ("maybe", "token", None)]:
        document = export(SECRETS, "cwl", name)
        done = cwltool("--debug", "--leave-tmpdir", document, f"--{port}", no_file_has_it)
        printed(done)
        assert json.loads(done.stdout) == (outputs or {"size": SIZE})


def test_snakemake_takes_its_source_from_config():
    export(SECRETS, "snakemake", "native")
    printed(snakemake("--printshellcmds", values={"key": "env:KEY"}))
    assert stepbind.load("stepbind-store", "y") == 2 * SIZE
    assert "env:NAME" in printed(snakemake("--printshellcmds", values={"key": TEXT}, code=1))
    os.remove("config.json")
