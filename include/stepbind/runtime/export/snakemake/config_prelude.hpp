// The Python in every exported Snakefile that reads its `config`.
//
// Whatever comes from there reaches a rule through a function, since Snakemake takes the braces of
// plain text for wildcards.
#pragma once

#include <string_view>

namespace stepbind::detail {

inline constexpr std::string_view snakefile_config_prelude = R"python(
class _StepbindConfig:
    """The values in `config`, as their user meant them."""

    import difflib, glob, json, os, sys

    def __init__(self, name, keys, is_whole):
        """`keys` says of each whether it is "text", "paths", "exact" JSON, or None."""
        self.name, self.keys = name, {"store": "text", "resume": None, **keys}
        for key in config if is_whole else ():
            if not any(self.is_alike(key, known) for known in self.keys):
                near = self.difflib.get_close_matches(str(key), self.keys)
                advice = f"did you mean `{near[0]}`?" if near else "include this file in your own"
                self.refuse(key, f"is not one of its keys; {advice}")
        self.store = self.path("store", [*self.given("store"), "stepbind-store"][0]).rstrip("/")
        if "{" in self.store or "}" in self.store or "://" in self.store:
            self.refuse("store", "must be a folder with no braces in its path")
        resume = "false" if "resume" in keys else str(config.get("resume", False)).lower()
        if resume not in ("true", "false"):
            self.refuse("resume", "must be true or false")
        self.resumes = resume == "true"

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
        if text is None or (repr(value) != repr(flags.config[key]) and not isinstance(value, dict)):
            return value
        is_on_command_line = any(word.endswith(f"{key}={text}") for word in self.sys.argv)
        if isinstance(value, (str, list, dict)) and text == repr(value) and not is_on_command_line:
            return value  # It was given from Python.
        if kind == "text" or (kind == "paths" and not isinstance(value, list)):
            if len(text) < 2 or text[0] != text[-1] or text[0] not in "'\"":
                return text
        elif kind != "exact" and not isinstance(value, (str, list, dict)):
            return value
        else:
            try:
                number = None if kind == "exact" else str
                exact = self.json.loads(text, parse_int=number, parse_float=number)
                return self.merged(value, exact)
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
                why = "is in config twice" if found else "has no default; put it in config"
                self.refuse(key, why)
            return self.json.dumps(self.plain(key, found[0])) if found else ""
        return as_json

    def secret(self, key, required=False):
        """Where a secret is kept. Snakemake would record the secret itself, and show it."""
        if any(not str(found).startswith(("env:", "file:")) for found in self.given(key)):
            self.refuse(key, "is a secret, which is given as env:NAME or file:PATH")
        return self.value(key, required)
)python";

} // namespace stepbind::detail
