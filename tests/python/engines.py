"""Running an export in the real cwltool and the real Snakemake."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

from support import checked, environment, run

TOOLS = Path(os.environ["STEPBIND_ENGINES"], "bin")


@functools.cache
def server_of(engine):
    """It ends with this process, which holds its input open."""
    # With -P, our own modules cannot hide the engine's.
    words = [TOOLS / "python", "-P", Path(__file__).with_name("engine_server.py"), engine]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_engine(engine, *words, code=0, env=None):
    """As `run`, in a process that has the engine imported already."""
    words = [str(word) for word in (TOOLS / engine, *words)]
    with tempfile.TemporaryDirectory() as folder:
        printed = {name: f"{folder}/{name}" for name in ("stdout", "stderr")}
        request = {"words": words, "cwd": os.getcwd(), "env": environment(env), **printed}
        server = server_of(engine)
        print(json.dumps(request), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        texts = (Path(path).read_text(errors="replace") for path in printed.values())
        return checked(subprocess.CompletedProcess(words, status, *texts), code)


def export(program, language, name, *words, to=None):
    text = run(program, "export", language, name, "--command", program, *words).stdout
    path = Path(to or ("Snakefile" if language == "snakemake" else f"{name}.cwl"))
    path.write_text(text)
    return path


def write_json(path, values, for_path=str):
    Path(path).write_text(json.dumps(values, default=for_path, ensure_ascii=False))
    return path


def cwl_file(path):
    return {"class": "Directory" if path.is_dir() else "File", "location": path.absolute().as_uri()}


def cwltool(*words, **options):
    names = {"TEST_ORDERS", "TEST_NAME", "STEPBIND_PYTHON", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE"}
    kept = (f"--preserve-environment={name}" for name in names & {*os.environ})
    return run_engine("cwltool", "--no-container", "--disable-color", *kept, *words, **options)


def cwl_outputs(document, values):
    job = write_json("job.json", values, cwl_file)
    return json.loads(cwltool("--outdir", "out", document, job).stdout)


def snakemake(*words, values=None, **options):
    config = ("--configfile", write_json("config.json", values)) if values else ()
    env = {"XDG_CACHE_HOME": Path("cache").absolute(), **options.pop("env", {})}
    return run_engine("snakemake", "--cores", "2", *words, *config, env=env, **options)


def exportable(program, language):
    """Writes the export of all that a program has, and gives their paths and what was refused."""
    described = json.loads(run(program, "describe").stdout)
    paths, refused = [], {}
    for name in (one["name"] for one in described["steps"] + described["pipelines"]):
        done = run(program, "export", language, name, code=None)
        if done.returncode == 0:
            paths.append(Path(f"{program.name}-{name}.{language}"))
            paths[-1].write_text(done.stdout)
        else:
            assert (done.returncode, done.stdout) == (2, "")
            refused[name] = done.stderr
    return paths, refused
