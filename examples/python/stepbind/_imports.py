"""Which modules a step's call imports, and where those names lead now.

`runtime/digests/imports.hpp` reads what this writes. It also runs this file by itself, so this
imports nothing of the package.

A name is a module's, or stands for a folder that no module's name leads to: `FOLDER/?` if an import
searched it, and `FOLDER/*` if `pkgutil` listed it. It leads to a file, to nothing, or to a text
that starts with "=".
"""

import io
import os
import pkgutil
import site
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import FileFinder, SourceFileLoader, all_suffixes
from importlib.util import cache_from_source
from types import CodeType, ModuleType
from typing import Any

UNSURE = "?"


def _interpreter() -> str:
    # Not the environment's whole path, so that two checkouts may each have a `.venv`.
    return f"{sys.version} {sys.flags.optimize} {os.path.basename(sys.prefix)}"


def _fields(texts: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(text) + b"\0" for text in texts)


def _file_at(path: Any) -> str:
    """For a module in a zip archive, the archive. Empty for one that has no file."""
    if not isinstance(path, str) or path in ("built-in", "frozen") or path.startswith("<"):
        return ""
    path = os.path.abspath(path)
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return path if os.path.isfile(path) else ""


def _stamp(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _finder_of(folder: str) -> FileFinder | None:
    for hook in sys.path_hooks:
        try:
            return hook(folder)  # type: ignore[return-value]
        except ImportError:
            continue
    return None


def _modules_in(folder: str) -> list[str]:
    try:
        entries = os.listdir(folder)
    except OSError:
        return []
    return sorted(
        entry + ".package" * os.path.exists(f"{folder}/{entry}/__init__.py")
        for entry in entries
        if entry.endswith(tuple(all_suffixes())) or ("." not in entry and entry != "__pycache__")
    )


def _summary(name: str, modules: Iterable[str], asked: Iterable[str]) -> str:
    """What a folder's name leads to. A search sees only the modules that it asks for."""
    wanted = {one.rpartition(".")[2] for one in asked if not one.startswith("/")}
    seen = (one for one in modules if name.endswith("*") or one.partition(".")[0] in wanted)
    return _file_at(_folder_of(name)) or "=" + "/".join(seen)


def _folder_of(name: str) -> str:
    return os.path.dirname(name.replace("%20", " ").replace("%25", "%"))


class _Locator:
    """Finds modules as `import` would, but runs none of their packages."""

    def __init__(self, finders: Sequence[Any]) -> None:
        self.finders = finders
        self.found: dict[str, tuple[str, list[Any]]] = {}
        self.folders = {*map(os.path.abspath, sys.path)}

    def file_of(self, name: str) -> str:
        return self._find(name)[0]

    def _find(self, name: str) -> tuple[str, list[Any]]:
        """Its file, and a finder for each folder of its submodules."""
        if name not in self.found:
            parent = name.rpartition(".")[0]
            specs = (
                (finder.find_spec(name) for finder in self._find(parent)[1])
                if parent
                else (finder.find_spec(name, None) for finder in self.finders)
            )
            file, folders = "", []
            for spec in filter(None, specs):
                # A namespace package has no origin, and may go on in another folder.
                if spec.origin is not None:
                    file, folders = (
                        _file_at(spec.origin),
                        [*(spec.submodule_search_locations or [])],
                    )
                    break
                file, folders = "=", [*folders, *(spec.submodule_search_locations or [])]
            self.folders.update(map(os.path.abspath, folders))
            self.found[name] = file, [*filter(None, map(_finder_of, folders))]
        return self.found[name]


def answer(script: str, names_file: str) -> None:
    """Replaces the names in the file with the paths that the script would get for them."""
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    locator = _Locator(sys.meta_path)
    with open(names_file, "r+b") as file:
        names = [*map(os.fsdecode, file.read().split(b" ")[:-1])]
        paths = [
            _summary(name, _modules_in(_folder_of(name)), names)
            if name.startswith("/")
            else locator.file_of(name)
            for name in names
        ]
        file.seek(0)
        file.truncate()
        file.write(_fields([_interpreter(), *paths]))


class Watch:
    """Notes every import from now on, even one that fails, and each file's state as it is read."""

    def __init__(self) -> None:
        self.path, self.finders = list(sys.path), list(sys.meta_path)
        self.asked: dict[str, str] = {}
        self.stamps: dict[str, str] = {}
        self.folders: dict[str, list[str]] = {}
        self.reported: tuple[tuple[int, ...], bytes] = (), b""
        self._note_loaded()
        sys.meta_path.insert(0, self)
        self._watch_sources()
        self._watch_listings()

    def _watch_sources(self) -> None:
        """Sees what is loaded by its path, with no finder."""
        installed = tuple({sys.base_prefix + "/lib", *site.getsitepackages()})
        usual_code, usual_open = SourceFileLoader.get_code, io.open_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            self._note(loader.path)
            if loader.path.startswith(installed) and not _is_newer_than_bytecode(loader.path):
                return usual_code(loader, name)
            # Python's cache of bytecode misses an edit that keeps the size within one second.
            return loader.source_to_code(loader.get_data(loader.path), loader.path)

        # This is how `runpy` reads a script.
        def open_code(path: str) -> Any:
            self._note(path)
            return usual_open(path)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment]
        io.open_code = open_code

    def _watch_listings(self) -> None:
        listers = pkgutil.iter_importer_modules  # type: ignore[attr-defined]
        usual = listers.dispatch(FileFinder)

        def list_modules(finder: FileFinder, prefix: str = "") -> Any:
            self._note_folder(finder.path, "*")
            return usual(finder, prefix)

        listers.register(FileFinder, list_modules)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        for folder in sys.path if path is None else path:
            self._note_folder(folder, "?")
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (one.find_spec(name, path, target) for one in others if hasattr(one, "find_spec"))
        spec = next(filter(None, specs), None)
        self.asked[name] = "" if spec is None else self._note(spec.origin) or "="
        return spec

    def _note(self, path: Any) -> str:
        if (file := _file_at(path)) and file not in self.stamps:
            self.stamps[file] = _stamp(file)
        return file

    def _note_folder(self, folder: Any, mark: str) -> None:
        if (
            isinstance(folder, str)
            and (key := f"{os.path.abspath(folder)}/{mark}") not in self.folders
        ):
            self.folders[key] = _modules_in(os.path.dirname(key))

    def _note_loaded(self) -> None:
        for name, module in list(sys.modules.items()):
            # Not by `getattr`, which would wake a lazy module.
            is_module = issubclass(type(module), ModuleType)
            attributes = object.__getattribute__(module, "__dict__") if is_module else {}
            is_frozen = getattr(attributes.get("__spec__"), "origin", None) == "frozen"
            if not is_frozen and (file := self._note(attributes.get("__file__"))):
                self.asked.setdefault(name, file)

    def seen(self) -> tuple[dict[str, str], list[str], dict[str, list[str]]]:
        return self.asked, list(self.stamps), self.folders

    def adopt(self, seen: tuple[dict[str, str], list[str], dict[str, list[str]]]) -> None:
        """Counts what an earlier attempt had seen."""
        self.asked, self.folders = seen[0] | self.asked, seen[2] | self.folders
        for file in seen[1]:
            self._note(file)

    def report(self, script: str, scratch: str) -> bytes:
        """The interpreter, and then a name, a path and a stamp for each module.

        A file that no name leads to, from where the script started, has an empty name.
        """
        self._note_loaded()
        counts = len(self.asked), len(self.stamps), len(self.folders)
        if counts != self.reported[0]:
            now, sys.path = sys.path, list(self.path)
            try:
                self.reported = counts, self._list(script, scratch, {*now} - {*self.path})
            finally:
                sys.path = now
        return self.reported[1]

    def _list(self, script: str, scratch: str, own: set[str]) -> bytes:
        """`own` are the folders that the script has put on `sys.path`."""
        locator = _Locator(self.finders)
        rows, left = [], dict(self.stamps)
        for name in sorted(self.asked, key=lambda name: name.split(".")):
            if not all(part.replace("-", "_").isidentifier() for part in name.split(".")):
                continue
            file = locator.file_of(name)
            has_appeared = bool(file) and not self.asked[name] and not own
            rows += [name, file, UNSURE if has_appeared else self.stamps.get(file, "")]
            left.pop(file, None)
        names = rows[::3]
        for key, modules in sorted(self.folders.items()):
            folder, mark = os.path.split(key)
            was_temporary = f"{folder}/".startswith(scratch + os.sep) or (
                modules and not os.path.exists(folder)
            )
            if not was_temporary and (mark == "*" or folder not in locator.folders):
                name = key.replace("%", "%25").replace(" ", "%20")
                rows += [name, _summary(name, modules, names), ""]
        for file, stamp in sorted(left.items()):
            if os.path.exists(file) and not (
                os.path.samefile(file, script) or file.startswith(scratch + os.sep)
            ):
                rows += ["", file, stamp]
        return _fields([_interpreter(), *rows])


def _is_newer_than_bytecode(path: str) -> bool:
    try:
        return os.stat(path).st_mtime_ns > os.stat(cache_from_source(path)).st_mtime_ns
    except OSError:
        return False
