// The Python in every exported Snakefile that finds the files of its rules.
#pragma once

#include <string_view>

namespace stepbind::detail {

inline constexpr std::string_view snakefile_prelude = R"python(
class _StepbindExport(_StepbindConfig):
    """Where a rule's files are, and whether it must run again."""

    import functools, hashlib, subprocess, uuid

    def __init__(self, program, name, layout, keys, is_whole):
        super().__init__(name, keys, is_whole)
        self.call = [program, "task", "snakemake", name, layout]
        self.always = self.uuid.uuid4().hex
        self.own_outputs = {}
        self.outputs = globals().setdefault("_stepbind_outputs", {})  # Of all included exports.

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
            self.refuse_overlap(key, found, self.own_places())
            if any("{" in path or (is_list and self.is_pattern(path)) for path in found):
                return []  # The program finds them, and `request` notices a change.
            return found if found or self.given(key) or not usual else [self.stored(usual)]
        return files

    def matches(self, place):
        return self.glob.glob(place, recursive=True) if self.is_pattern(place) else [place]

    def own_places(self):
        """What its rules declare, and the stored values behind their markers."""
        stems = [self.glob.escape(self.stored(key)) for key in self.own_outputs]
        stored = [path for stem in stems for end in ("", ".*") for path in self.glob.glob(stem + end)]
        return [*self.own_outputs.values(), *stored]

    def refuse_overlap(self, key, places, outputs, may_hold=False):
        paths = self.os.path
        real = {paths.realpath(one) + "/": one for one in outputs}
        for place in (match for place in places for match in self.matches(place)):
            folder, name = paths.split(paths.abspath(place))
            for read in {paths.realpath(place), paths.join(paths.realpath(folder), name)}:
                read = paths.join(read, "")
                for path, output in real.items():
                    holds = path.startswith(read) and paths.exists(output)
                    if read.startswith(path) or (holds and not may_hold):
                        why = f"overlaps the output {output}, which a run replaces"
                        self.refuse(key, f"{why}; copy {place}, or use another store")

    def named_path(self, key, required=False):
        """As `value`, for a parameter that is a path. One such as `.` may hold the outputs."""
        def checked(wildcards):
            named = [str(one) for one in self.given(key) if self.os.path.exists(str(one))]
            self.refuse_overlap(key, named, self.own_places(), may_hold=True)
            return self.value(key, required)(wildcards)
        return checked

    def below(self, top):
        inside = self.os.walk(top, followlinks=True)
        paths = [top] + [f"{at}/{name}" for at, dirs, files in inside for name in dirs + files]
        return {path: self.os.stat(path) for path in paths if self.os.path.exists(path)}

    def stamps(self, places):
        """The size, dates and mode of each file, apart from those that are as a rule made them."""
        os, found = self.os, []
        for place in places:
            for top in self.matches(place):
                is_made = any(rule.is_producer(top) for rule in workflow.rules)
                entries = self.below(top) if os.path.isdir(top) or not is_made else {}
                timestamp = entries.get(f"{top}/.snakemake_timestamp")
                made_at = timestamp.st_mtime_ns if is_made and timestamp else -1
                # The program makes hard links to these, which changes a date of theirs.
                is_linked = os.path.realpath(top).startswith(os.path.realpath(self.store) + "/")
                is_linked |= any(path.endswith("/.snakemake_timestamp") for path in entries)
                for path, s in entries.items():
                    if made_at < 0 and os.path.isdir(path):
                        found.append((path,))
                    elif s.st_mtime_ns > made_at:
                        dates = s.st_mtime_ns, 0 if is_linked else s.st_ctime_ns
                        found.append((path, s.st_size, dates, s.st_mode))
        return sorted(found)

    def inputs(self, wildcards, **job):
        """Changes with the files that `use rule` gave. Snakemake would not compare it between runs
        if this function named `input` as its argument."""
        places = [path for path in job["input"] if "/.stepbind/snakemake/" not in path]
        self.refuse_overlap("input", places, job["output"])
        return self.hashlib.sha256(ascii(self.stamps(places)).encode()).hexdigest()

    def is_replaced(self, key):
        """Whether something else has stored an output, or it was edited. That may copy it."""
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
        kept = self.memo(".run", lambda old: old if self.resumes else self.always)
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
        path = self.outputs[key] = self.own_outputs[key] = self.stored(place)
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
