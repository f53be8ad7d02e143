"""Edits on file systems whose dates do not show them."""

import os
import sys
from pathlib import Path

import pytest
from support import STALE, run

READ_DATA = f"{STALE} run path --store s --path mounted/data >/dev/null && head -c 2 s/text.json"


def in_namespace(script):
    return run("unshare", "--mount", *["--map-root-user"] * (os.getuid() != 0), "sh", "-ec", script)


@pytest.mark.skipif(os.getuid() != 0, reason="only root may mount an image")
def test_two_images_with_fixed_dates_are_told_apart():
    for word in "ab":
        os.mkdir(word)
        Path(word, "data").write_text(word * 300_000)
        run("mksquashfs", word, f"{word}.img", "-all-time", "0", "-mkfs-time", "0")
    script = f"""mkdir mounted
        for image in a b; do mount -o loop $image.img mounted; {READ_DATA}; umount mounted; done"""
    assert in_namespace(script).stdout == '"a"b'


def test_a_write_through_a_mapping_is_noticed_on_overlayfs():
    Path("write.py").write_text(f"""
import ctypes, os, subprocess
with open("mounted/data", "w") as file:
    file.write("a" * 300_000)
descriptor = os.open("mounted/data", os.O_RDWR)
mmap = ctypes.CDLL(None).mmap  # Python's own keeps a descriptor open.
mmap.restype = ctypes.POINTER(ctypes.c_char)
mapped = mmap(None, 4096, 3, 1, descriptor, 0)
os.close(descriptor)
for letter in b"bc":
    mapped[0] = letter
    subprocess.run("{READ_DATA}", shell=True, check=True)
""")
    script = f"""mkdir lower upper work mounted
        mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work mounted
        {sys.executable} write.py"""
    assert in_namespace(script).stdout == '"b"c'
