"""Calls `stepbind.save` in a child for each line of input, so that the import is paid only once.

It is started with the library of faults, which does nothing until a child sets its variables.
"""

import json
import os
import sys
from pathlib import Path

import stepbind

for line in sys.stdin:
    request = json.loads(line)
    if (child := os.fork()) == 0:
        os.chdir(request["folder"])
        os.umask(0o022)
        os.dup2(os.open("errors", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        os.environ.update(request["env"])
        try:
            stepbind.save("s", "x", Path(request["source"]))
        except stepbind.StepbindError as failure:
            print(failure, file=sys.stderr, flush=True)
            os._exit(failure.exit_code)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
