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

    def input(self, key, usual=None, is_list=False):
        """The paths in `config`, or else the stored value of this name."""
        def files(wildcards):
            stem = self.glob.escape(self.stored(key))
            if self.given(key):
                found = self.paths(key)
                if any("{" in path or (is_list and self.is_pattern(path)) for path in found):
                    return []  # The program finds them, and `contents` notices a change.
            elif key in self.outputs:
                found = [self.outputs[key]]
            else:
                found = sorted(self.glob.glob(stem) + self.glob.glob(stem + ".*"))
            if self.own_outputs & set(map(self.os.path.realpath, found)):
                self.refuse(key, "is also an output, which Snakemake deletes first; give another path")
            return found if found or self.given(key) or not usual else [self.stored(usual)]
        return files

    def contents(self, *keys):
        """Changes with the files that Snakemake cannot watch: by folder, by pattern, with braces."""
        def stamp(wildcards):
            os, found = self.os, []
            for word in (word for key in keys for word in self.paths(key)):
                matches = self.glob.glob(word, recursive=True) if self.is_pattern(word) else []
                found += matches + [word] * ("{" in word)
                for top in [word, *matches]:
                    if not os.path.exists(f"{top}/.snakemake_timestamp"):  # Else a rule makes it.
                        found += [f"{at}/{name}" for at, _, names in os.walk(top) for name in names]
            seen = [(f, os.path.getsize(f), os.path.getmtime(f)) for f in found if os.path.isfile(f)]
            return self.hashlib.sha256(repr(sorted(seen)).encode()).hexdigest()
        return stamp

    @functools.cached_property
    def digest(self):
        done = self.subprocess.run([*self.call, "code"], capture_output=True, text=True)
        if done.returncode != 0:
            raise WorkflowError(done.stderr)
        return done.stdout.split()[-1]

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
