"""The names of the files that hold values."""

import re
from pathlib import Path

from ._errors import Misfit

_FORMAT = r"[A-Za-z0-9_-]{1,32}"
_TWO_EXTENSIONS = re.compile(
    r"(?<=.)\.(?:[a-z][a-z0-9_-]{0,31}\.(?:gz|bgz|bz2|xz|zst|lz4|z)|ome\.(?:tiff?|zarr)|seg\.nrrd)\Z",
    re.IGNORECASE,
)


def stem_of(name: str) -> str:
    """Without the last extension."""
    return name.rpartition(".")[0] or name


def suffix_of(name: str) -> str:
    """The extension in lower case, or both of them for a name such as scan.nii.gz."""
    found = _TWO_EXTENSIONS.search(name) or re.search(rf"(?<=.)\.{_FORMAT}\Z", name)
    return found[0].lower() if found else ""


def short_stem_of(name: str) -> str:
    """Without one or both extensions."""
    return stem_of(stem_of(name)) if _TWO_EXTENSIONS.search(name) else stem_of(name)


def child_of(folder: Path, name: str) -> Path:
    """A name that the data itself gives must not lead out of its folder."""
    if name in ("", ".", "..") or "/" in name or "\0" in name or (folder / name).is_symlink():
        raise Misfit(f"{name!r} is not a file in this folder")
    return folder / name
