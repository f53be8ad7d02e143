"""Inputs that are past a limit, or whose headers promise more than they hold."""

import json
import pickle
import struct
from pathlib import Path


def npy(header):
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header.encode()


def shaped(shape):
    return npy(f"{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}")


def doubling():
    value = [0]
    for _ in range(60):
        value = [value, value]
    return pickle.dumps(value)


def manifest(count, size):
    parts = [{"file": "0.npy", "index": [i], "shape": [size]} for i in range(count)]
    return json.dumps({"version": 1, "kind": "tensor", "dtype": "float64", "parts": parts}).encode()


# Each has the step, the file, its content, and a part of the message.
CASES = {
    "deep JSON": ("any", "x.json", lambda: b"[" * 10_000_000, "deeper than the limit"),
    "deep ignored JSON": ("table", "x.json", lambda: b'[{"z":' + b"[" * 10_000_000, "deeper"),
    "deep pickle": ("any", "x.pkl", lambda: b"]" * 5_000_000 + b"a" * 4_999_999 + b".", "limit"),
    "deep pickled tuples": ("any", "x.pkl", lambda: b"N" + b"\x85" * 5_000_000 + b".", "deeper"),
    "growing pickle": ("any", "x.pkl", doubling, "would unfold past"),
    "pickled length": (
        "any",
        "x.pkl",
        lambda: b"\x80\x04\x8e" + b"\xff" * 7 + b"\x7f.",
        "cut short",
    ),
    "pickled memo": ("any", "x.pkl", lambda: b"Nr\xff\xff\xff\x7f.", "malformed"),
    "npy header": ("doubles", "x.npy", lambda: npy(" " * 2_000_000), "over the limit"),
    "npy length": ("doubles", "x.npy", lambda: shaped((10**6, 10**6)), "cut short"),
    "npy overflow": ("doubles", "x.npy", lambda: shaped((2**40, 2**40)), "too large"),
    "npy rank": ("doubles", "x.npy", lambda: shaped((1,) * 65), "limit of 64 axes"),
    "npy emptiness": (
        "any",
        "x.pkl",
        lambda: b"cnumpy\nndarray\n((I%d\nI0\ntVf8\nC\x00tR." % 10**17,
        "loads only as a tensor",
    ),
    "many parts": ("doubles", "x/_manifest.json", lambda: manifest(2**20 + 1, 1), "1048576 parts"),
    "part sizes": ("doubles", "x/_manifest.json", lambda: manifest(2, 10**12), "is recorded"),
}


def make(name):
    """Writes a case in the working directory, and returns the words that run it."""
    step, file, content, message = CASES[name]
    path = Path(file)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content())
    if path.parent.name:
        path.with_name("0.npy").write_bytes(shaped((1,)) + bytes(8))
    return [step, "--x", path.parts[0]], message
