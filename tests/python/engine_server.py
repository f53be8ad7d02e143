"""Imports an engine once, and then forks a process of it for each line of standard input.

Importing takes longer than most runs. This runs in the engines' own environment.
"""

import functools
import gc
import importlib
import json
import os
import signal
import sys
import threading


def cwltool():
    importlib.import_module("cwltool.process").get_schema("v1.2")
    # Without a callback, it drops the schema and loads it again.
    main = importlib.import_module("cwltool.main").run
    return functools.partial(main, custom_schema_callback=lambda: None)


def snakemake():
    for name in ("snakemake.api", "snakemake.executors.local", "smart_open"):
        importlib.import_module(name)
    cli = importlib.import_module("snakemake.cli")
    cli.get_argument_parser()  # It imports the plugins.

    def main():
        try:
            cli.main()
        finally:
            # Its scheduler leaves timers behind, for which Python would wait a second.
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):
                    thread.cancel()

    return main


def become(request):
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    sys.argv = request["words"]
    for number, path in enumerate([os.devnull, request["stdout"], request["stderr"]]):
        with open(path, "w" if number else "r") as file:
            os.dup2(file.fileno(), number)
    signal.alarm(600)


main = {"cwltool": cwltool, "snakemake": snakemake}[sys.argv[1]]()
gc.freeze()  # So that no collection copies the pages that the processes share.
for line in sys.stdin:
    if (child := os.fork()) == 0:
        become(json.loads(line))
        sys.exit(main())
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
