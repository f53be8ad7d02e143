"""Building a copy of a program with the flags of stepbind::incremental, again after each edit."""

import json
import os
import shutil
from pathlib import Path

from support import ROOT, built, run

HEADERS = ROOT / "include/stepbind"
RUNTIME = Path(os.environ.get("STEPBIND_RUNTIME", built("libstepbind.a")))
SECTIONS = ["-ffunction-sections", "-fdata-sections"]
FOR_GCC = ["-fmerge-constants", "--param=inline-unit-growth=1000"]
LINKING = [
    f"-Wl,-L{RUNTIME.parent}",
    f"-Wl,-dT,{HEADERS}/incremental.ld",
    f"-Wl,@{HEADERS}/incremental.flags",
]


class Project:
    """`toolchain` is a compiler and its flags. The files are in `folder`, and so is the program."""

    def __init__(self, folder, sources, toolchain, *pipeline):
        self.folder, self.toolchain, self.pipeline = Path(folder).absolute(), toolchain, pipeline
        self.folder.mkdir(parents=True, exist_ok=True)
        self.compiled = {}
        for source in sources:
            shutil.copy(source, self.folder)

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        copy = Project(folder, [], self.toolchain, *self.pipeline)
        copy.compiled = dict(self.compiled)
        return copy

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert text.count(old) == 1, old
        (self.folder / name).write_text(text.replace(old, new))

    def compile(self, source):
        words = self.toolchain.split()
        if source.name != "archive.cpp":
            words += SECTIONS + (FOR_GCC if words[0] == "g++" else [])
        words += ["-std=c++20", "-DSTEPBIND_COMPILED", f"-I{HEADERS.parent}", "-w"]
        run("ccache", *words, "-c", source.name, cwd=self.folder)

    def build(self, linking=LINKING):
        objects = []
        for source in sorted(self.folder.glob("*.cpp")):
            if self.compiled.get(source.name) != (text := source.read_text()):
                self.compile(source)
                self.compiled[source.name] = text
            objects.append(f"{source.stem}.o")
        if "archive.o" in objects:
            objects.remove("archive.o")
            run("gcc-ar", "rcs", "libarchive.a", "archive.o", cwd=self.folder)
            objects.append("libarchive.a")
        words = [*self.toolchain.split(), *SECTIONS, *objects, *linking, RUNTIME]
        run(*words, "-o", "prog", cwd=self.folder)
        return self

    def call(self, *flags, store="s"):
        words = ["run", "--store", store, "--no-sync", *self.pipeline, *flags]
        return run("./prog", *words, cwd=self.folder)

    def run(self, *flags):
        """Returns why each task that ran did."""
        lines = self.call(*flags).stderr.splitlines()
        return dict(line.split(": running, as ") for line in lines if ": running, as " in line)

    def outputs(self, store="s"):
        files = (self.folder / store).glob("*.json")
        return {file.stem: json.loads(file.read_text()) for file in files}

    def forced_outputs(self):
        self.call("--force", store="forced")
        return self.outputs("forced")

    def explanation(self):
        return self.call("--dry-run").stderr
