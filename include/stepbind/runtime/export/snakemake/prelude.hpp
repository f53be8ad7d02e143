// The Python at the top of every exported Snakefile.
//
// Whatever comes from `config` reaches a rule through a function, since Snakemake takes the braces
// of plain text for wildcards.
#pragma once

#include <string_view>

namespace stepbind::detail {

inline constexpr std::string_view snakefile_prelude = R"python(
class _StepbindExport:
    """What the rules below need from `config`, the store and the program."""

    import functools, glob, hashlib, json, os, subprocess, uuid

    def __init__(self, program, name, layout):
        self.call, self.name = [program, "task", "snakemake", name, layout], name
        self.store = self.path("store", config.get("store", "stepbind-store")).rstrip("/")
        if "{" in self.store or "}" in self.store or "://" in self.store:
            self.refuse("store", "must be a folder with no braces in its path")
        self.always = self.uuid.uuid4().hex
        self.own_outputs = set()
        self.outputs = globals().setdefault("_stepbind_outputs", {})  # Of all included exports.

    def refuse(self, key, why):
        raise WorkflowError(f"{self.name}: `{key}` {why}")

    def given(self, key):
        """A list with the key's value, or an empty one. `-` and `_` are alike."""
        return [config[k] for k in config if str(k).replace("-", "_") == key.replace("-", "_")]

    def path(self, key, path):
        if not isinstance(path, (str, self.os.PathLike)) or not str(path):
            self.refuse(key, f"must be a path, as text, but is {path!r}")
        return str(path)

    def paths(self, key):
        words = [w for v in self.given(key) for w in (v if isinstance(v, list) else [v])]
        return [self.path(key, word) for word in words]

    def is_pattern(self, path):
        return self.glob.escape(path) != path and not self.os.path.exists(path)

    def plain(self, key, value):
        if isinstance(value, dict) and all(isinstance(field, str) for field in value):
            return {field: self.plain(key, item) for field, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.plain(key, item) for item in value]
        if not isinstance(value, (str, int, float, type(None), self.os.PathLike)):
            self.refuse(key, f"was read as {value!r}; put its keys and dates in quotes")
        return str(value) if isinstance(value, self.os.PathLike) else value

    def value(self, key, required=False):
        """The key's value as JSON, or no text if `config` has none."""
        def as_json(wildcards):
            found = self.given(key)
            if len(found) > 1 or (required and not found):
                self.refuse(key, "is in config twice" if found else "has no default; put it in config")
            return self.json.dumps(self.plain(key, found[0])) if found else ""
        return as_json

    def secret(self, key, required=False):
        """Where a secret is kept. Snakemake would record the secret itself, and show it."""
        if any(not str(found).startswith(("env:", "file:")) for found in self.given(key)):
            self.refuse(key, "is a secret, which is given as env:NAME or file:PATH")
        return self.value(key, required)

    def places(self, key):
        """The paths in `config`, or else that of the stored value of this name."""
        if self.given(key):
            return self.paths(key)
        if key in self.outputs:
            return [self.outputs[key]]
        stem = self.glob.escape(self.stored(key))
        return sorted(self.glob.glob(stem) + self.glob.glob(stem + ".*"))

    def input(self, key, usual=None, is_list=False):
        def files(wildcards):
            found = self.places(key)
            if self.own_outputs & set(map(self.os.path.realpath, found)):
                self.refuse(key, "is also an output, which Snakemake deletes first; give another path")
            if any("{" in path or (is_list and self.is_pattern(path)) for path in found):
                return []  # The program finds them, and `request` notices a change.
            return found if found or self.given(key) or not usual else [self.stored(usual)]
        return files

    def stamps(self, key):
        """The size, date and mode of each of an input's files that no rule makes."""
        os, found = self.os, []
        for place in self.places(key):
            for top in self.glob.glob(place, recursive=True) if self.is_pattern(place) else [place]:
                if not any(rule.is_producer(top) for rule in workflow.rules):
                    inside = os.walk(top, followlinks=True)
                    found += [top] + [f"{at}/{name}" for at, a, b in inside for name in a + b]
        files = ((path, os.stat(path)) for path in sorted(found) if os.path.isfile(path))
        return sorted(found), [(path, s.st_size, s.st_mtime_ns, s.st_mode) for path, s in files]

    def is_replaced(self, key):
        """Whether something else has stored an output, or it was edited. That may be refused."""
        path = self.outputs[key]
        if not self.os.path.exists(path):
            return False
        return self.ask("replaced", self.store, key, path).split()[-1] == "yes"

    def memo(self, name):
        path = self.stored(f".stepbind/snakemake/{self.name}/_requests/{name}")
        self.os.makedirs(self.os.path.dirname(path), exist_ok=True)
        open(path, "a").close()  # Before Snakemake lists the folder.
        return path

    @functools.cache
    def replacement(self, *outputs):
        """Text that changes whenever one of the outputs has been replaced.

        It is among a rule's `params` too, which are kept where `use rule` gives other inputs.
        """
        path = self.memo(".replaced")

        @self.functools.cache
        def refreshed():
            replaced = [self.outputs[key] for key in outputs if self.is_replaced(key)]
            if replaced:
                with open(path, "w") as file:
                    file.write(" ".join(str(self.os.stat(one).st_ctime_ns) for one in replaced))
            with open(path) as file:
                return file.read()
        return lambda wildcards: refreshed()

    def request(self, rule, parameters=(), inputs=(), outputs=()):
        """A file that is written again whenever the rule has to run again.

        Snakemake's own records may be missing, do not tell which value is which, and do not look
        into folders.
        """
        path, replacement = self.memo(rule), self.replacement(*outputs)

        @self.functools.cache
        def refreshed():
            asked = [self.given(key) for key in (*parameters, *inputs)], [*map(self.stamps, inputs)]
            facts = self.digest, asked, replacement(None) if outputs else ""
            state = self.hashlib.sha256(ascii(facts).encode()).hexdigest()
            with open(path, "r+") as file:
                if file.read(len(state)) != state:
                    file.seek(0)
                    file.write(f"{state} {self.always}\n")
            return path
        return lambda wildcards: refreshed()

    def ask(self, *words):
        done = self.subprocess.run([*self.call, *words], capture_output=True, text=True)
        if done.returncode != 0:
            raise WorkflowError(done.stderr)
        return done.stdout

    @functools.cached_property
    def digest(self):
        return self.ask("code").split()[-1]

    def code(self, wildcards):
        return self.digest

    def stored(self, place):
        return f"{self.store}/{place}"

    def output(self, key, place):
        path = self.outputs[key] = self.stored(place)
        self.own_outputs.add(self.os.path.realpath(path))
        if place.endswith(".made") and self.os.path.exists(path):
            with open(path, encoding="utf-8") as marker:
                made = self.json.load(marker)["file"]
            if made and not self.os.path.exists(self.stored(made)):
                self.os.remove(path)  # What it stands for is gone, so the rule must run again.
        return path

    def results(self, split, place):
        """A map's results, whose number is known once the checkpoint `split` has run."""
        def folders(wildcards):
            shares = getattr(checkpoints, split).get().output[0]
            count = sum(name.isdigit() for name in self.os.listdir(shares))
            return [shares] + [self.stored(f"{place}/{share}") for share in range(count)]
        return folders
)python";

} // namespace stepbind::detail
