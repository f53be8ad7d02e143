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

    import difflib, functools, glob, hashlib, json, os, subprocess, sys, uuid

    def __init__(self, program, name, layout, keys, is_whole):
        """`keys` says of each whether it is "text", "paths", "exact" JSON, or None."""
        self.call, self.name = [program, "task", "snakemake", name, layout], name
        self.keys = {"store": "text", "resume": None, **keys}
        for key in config if is_whole else ():
            if not any(self.is_alike(key, known) for known in self.keys):
                near = [f"; did you mean `{one}`?" for one in self.difflib.get_close_matches(str(key), self.keys)]
                self.refuse(key, "is not one of its keys" + (near or ["; to use it, include this file in your own"])[0])
        self.store = self.path("store", [*self.given("store"), "stepbind-store"][0]).rstrip("/")
        if "{" in self.store or "}" in self.store or "://" in self.store:
            self.refuse("store", "must be a folder with no braces in its path")
        resume = "false" if "resume" in keys else str(config.get("resume", False)).lower()
        if resume not in ("true", "false"):
            self.refuse("resume", "must be true or false")
        self.resumes = resume == "true"
        self.always = self.uuid.uuid4().hex
        self.own_outputs = set()
        self.outputs = globals().setdefault("_stepbind_outputs", {})  # Of all included exports.

    def refuse(self, key, why):
        raise WorkflowError(f"{self.name}: `{key}` {why}")

    def is_alike(self, key, other):
        return str(key).replace("-", "_") == other.replace("-", "_")

    def given(self, key):
        """A list with the key's value, or an empty one."""
        return [self.as_typed(one, self.keys[key]) for one in config if self.is_alike(one, key)]

    def as_typed(self, key, kind):
        """`--config` reads a value as YAML without its types, which may change it."""
        value, flags = config[key], workflow.config_settings
        text = dict(flag.split("=", 1) for flag in flags.config_args or ()).get(key)
        if text is None or (value != flags.config[key] and not isinstance(value, dict)):
            return value
        if text == repr(value) and not any(word.endswith(f"{key}={text}") for word in self.sys.argv):
            return value  # It was given from Python.
        if kind == "text" or (kind == "paths" and not isinstance(value, list)):
            if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
                return text
        elif kind != "exact" and not isinstance(value, (str, list, dict)):
            return value
        else:
            try:
                number = None if kind == "exact" else str
                return self.merged(value, self.json.loads(text, parse_int=number, parse_float=number))
            except ValueError:
                if value == text or (kind != "exact" and " #" not in text):
                    return value
        if workflow.is_main_process:
            self.refuse(key, "may be changed by --config; put it in a config file")
        return value

    def merged(self, old, new):
        if not (isinstance(old, dict) and isinstance(new, dict)):
            return new
        return {**old, **{field: self.merged(old.get(field), item) for field, item in new.items()}}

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

    def below(self, top):
        inside = self.os.walk(top, followlinks=True)
        paths = [top] + [f"{at}/{name}" for at, folders, files in inside for name in folders + files]
        return {path: self.os.stat(path) for path in paths if self.os.path.exists(path)}

    def stamps(self, places):
        """The size, dates and mode of each file, apart from those that are as a rule made them."""
        os, found = self.os, []
        for place in places:
            for top in self.glob.glob(place, recursive=True) if self.is_pattern(place) else [place]:
                is_made = any(rule.is_producer(top) for rule in workflow.rules)
                entries = self.below(top) if os.path.isdir(top) or not is_made else {}
                timestamp = entries.get(f"{top}/.snakemake_timestamp")
                made_at = timestamp.st_mtime_ns if is_made and timestamp else -1
                # The program makes hard links to these, which changes a date of theirs.
                is_linked = os.path.realpath(top).startswith(os.path.realpath(self.store) + "/")
                is_linked = is_linked or any(path.endswith("/.snakemake_timestamp") for path in entries)
                for path, s in entries.items():
                    if made_at < 0 and os.path.isdir(path):
                        found.append((path,))
                    elif s.st_mtime_ns > made_at:
                        found.append((path, s.st_size, s.st_mtime_ns, s.st_mode, is_linked or s.st_ctime_ns))
        return sorted(found)

    def inputs(self, wildcards, **job):
        """Changes with the files that `use rule` gave. Snakemake would not compare it between runs
        if this function named `input` as its argument."""
        places = [path for path in job["input"] if "/.stepbind/snakemake/" not in path]
        return self.hashlib.sha256(ascii(self.stamps(places)).encode()).hexdigest()

    def is_replaced(self, key):
        """Whether something else has stored an output, or it was edited. A user's file is copied."""
        path = self.outputs[key]
        dates = tuple(status.st_ctime_ns for status in self.below(path).values())
        return bool(dates) and self.ask_if_replaced(key, path, dates)

    @functools.cache
    def ask_if_replaced(self, key, path, dates):
        return self.ask("replaced", self.store, key, path, self.is_to_run) == "yes"

    @property
    def is_to_run(self):
        return workflow.executor_plugin is not None and not workflow.dryrun

    def memo_path(self, name):
        path = self.stored(f".stepbind/snakemake/{self.name}/_requests/{name}")
        self.os.makedirs(self.os.path.dirname(path), exist_ok=True)
        open(path, "a").close()  # Before Snakemake lists the folder.
        return path

    def memo(self, name, renew):
        """A function for the text of a file, which `renew` may change once, from its old text.

        The Snakemake of a job on a cluster only reads it, since that may see other libraries.
        """
        path = self.memo_path(name)

        @self.functools.cache
        def text():
            with open(path, "r+") as file:
                old = file.read()
                new = renew(old) if workflow.is_main_process else old
                if new != old:
                    file.seek(0)
                    file.truncate(file.write(new))
            return new

        return lambda wildcards: text()

    @functools.cached_property
    def code(self):
        return self.memo(".code", lambda old: self.ask("code"))

    @functools.cached_property
    def run(self):
        """Changes in each run, unless that resumes the last one."""
        kept = self.memo(".run", lambda old: self.always if self.is_to_run and not self.resumes else old)
        return lambda wildcards: kept(wildcards) if self.is_to_run or self.resumes else self.always

    @functools.cache
    def replacement(self, *outputs):
        """Changes whenever one of the outputs has been replaced.

        It is among a rule's `params` too, which are kept where `use rule` gives other inputs.
        """

        def renew(old):
            replaced = [self.outputs[key] for key in outputs if self.is_replaced(key)]
            return " ".join(str(self.os.stat(one).st_ctime_ns) for one in replaced) or old

        # Snakemake asks again just before it deletes the outputs, and a file may have come by then.
        text = self.memo(".replaced", renew)
        return lambda wildcards: (renew(""), text(wildcards))[1]

    def request(self, rule, parameters=(), inputs=(), outputs=()):
        """A file that is written again whenever the rule has to run again.

        Snakemake's own records may be missing, do not tell which value is which, and do not look
        into folders.
        """
        replacement = self.replacement(*outputs) if outputs else lambda wildcards: ""

        def renew(old):
            values = [self.given(key) for key in (*parameters, *inputs)]
            files = [self.stamps(self.places(key)) for key in inputs]
            facts = self.code(None), values, files, replacement(None)
            state = self.hashlib.sha256(ascii(facts).encode()).hexdigest()
            return old if old.startswith(state) else f"{state} {self.always}"

        path, text = self.memo_path(rule), self.memo(rule, renew)
        return lambda wildcards: (text(wildcards), path)[1]

    def ask(self, *words):
        done = self.subprocess.run([*self.call, *map(str, words)], capture_output=True, text=True)
        if done.returncode != 0:
            raise WorkflowError(done.stderr)
        print(done.stderr, end="", file=self.sys.stderr)
        return done.stdout.split()[-1]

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
