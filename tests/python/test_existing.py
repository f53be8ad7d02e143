"""OpenCV, protobuf and three kinds of expected, wrapped as they are, against cv2 and NumPy."""

import json
import os
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from google.protobuf.timestamp_pb2 import Timestamp
from PIL import Image
from support import built, step, stored

EXISTING = built("tests/existing")
DEPTHS = ["uint8", "int8", "uint16", "int16", "int32", "float32", "float64"]


def wrapped(name, *words, **options):
    return step(EXISTING, name, *words, **options)


def picture(dtype="uint8", *channels):
    values = np.random.default_rng(1).random((12, 16, *channels))
    if np.dtype(dtype).kind != "f":
        limits = np.iinfo(dtype)
        values = limits.min + values * (float(limits.max) - limits.min)
    return values.astype(dtype)


def assert_same(found, wanted):
    np.testing.assert_array_equal(found, wanted, strict=True)


def read_image(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_opencv_functions_give_what_cv2_does():
    image = picture("uint8", 3)
    cv2.imwrite("in.png", image)
    wrapped("median", "--image", "in.png", "--size", 5)
    blurred = cv2.medianBlur(image, 5)
    assert_same(np.load("s/blurred.npy"), blurred)
    wrapped("resize", "--size.width", 4)
    assert_same(
        read_image("s/resized.png"), cv2.resize(blurred, (4, 6), interpolation=cv2.INTER_AREA)
    )


def test_an_out_parameter_and_a_result_are_both_outputs():
    image = picture()
    np.save("s/image.npy", image)
    wrapped("threshold")
    chosen, mask = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)
    assert stored("chosen") == chosen
    assert_same(np.load("s/mask.npy"), mask)
    wrapped("bounds")
    assert stored("box") == dict(
        zip(["x", "y", "width", "height"], cv2.boundingRect(mask), strict=True)
    )


def test_drawing_in_place_changes_the_output_and_not_the_users_file():
    image = picture("uint8", 3)
    np.save("in.npy", image)
    box = {"x": 1, "y": 2, "width": 5, "height": 4}
    wrapped("frame", "--image", "in.npy", "--box", json.dumps(box), "--colour", "[255,0,7,0]")
    assert_same(np.load("in.npy"), image)
    drawn = cv2.rectangle(image.copy(), tuple(box.values()), (255, 0, 7))
    assert_same(np.load("s/image.npy"), drawn)
    wrapped("total")
    assert stored("sums") == list(cv2.sumElems(drawn))
    assert wrapped("channels").stdout == "count: 3\n"


def test_a_member_functions_object_may_be_a_parameter():
    box = ["--box.width", 3, "--box.height", 3]
    assert wrapped("contains", *box, "--point.x", 2).stdout == "inside: true\n"
    assert wrapped("contains", *box, "--point.x", 3).stdout == "inside: false\n"


def test_a_protobuf_class_is_wrapped_and_python_reads_it():
    assert "ok: true" in wrapped("parse_time", "--text", "2024-03-05T10:00:00Z").stdout
    wrapped("set_nanos", "--nanos", 500_000_000)
    message = Timestamp.FromString(Path("s/time.pb").read_bytes())
    assert message.ToJsonString() == "2024-03-05T10:00:00.500Z"
    assert wrapped("seconds").stdout == f"seconds: {message.seconds}\n"


@pytest.mark.parametrize("dtype", [*DEPTHS, "float16"])
def test_a_matrix_keeps_its_depth_and_channels(dtype):
    for channels in [(), (5,)]:
        np.save("s/image.npy", picture(dtype, *channels))
        wrapped("copy")
        assert_same(np.load("s/copy.npy"), picture(dtype, *channels))
    assert wrapped("channels").stdout == "count: 5\n"


def test_other_arrays_load_if_every_value_survives():
    for array, wanted in [
        (np.arange(3), np.arange(3, dtype="int32").reshape(3, 1)),
        (np.eye(2, dtype=bool), np.eye(2, dtype="uint8")),
        (np.asfortranarray(picture(">u2")), picture("uint16")),
        (np.zeros((0, 4), "float32"),) * 2,
        (np.ones((1, 3, 4, 5), "float32"),) * 2,
    ]:
        np.save("s/image.npy", array)
        wrapped("copy")
        assert_same(np.load("s/copy.npy"), wanted)
    np.save("s/image.npy", np.array([[2**31]]))
    assert "would not survive" in wrapped("copy", code=3).stderr


def test_a_matrix_is_a_view_of_its_file_that_outlives_the_store():
    np.save("s/image.npy", np.ones((600, 600), "float32"))
    assert wrapped("mapped").stdout == "file: image.npy\n"
    assert wrapped("outlives", "--folder", "s").stdout == "sum: 360000.0\n"


def test_a_part_of_a_matrix_is_saved_by_itself():
    np.save("s/image.npy", picture("uint16", 3))
    wrapped("corner")
    assert_same(np.load("s/copy.npy"), picture("uint16", 3)[1:3, 1:3])


def test_a_typed_matrix_fixes_its_channels():
    np.save("s/image.npy", picture("float32", 4))
    assert "dims: 3" in wrapped("volume").stdout
    assert_same(np.load("s/copy.npy"), picture("float32", 4))
    assert "does not end in the declared 3 channels" in wrapped("colours", code=3).stderr
    cv2.imwrite("in.png", picture("uint8", 3))
    wrapped("colours", "--image", "in.png")
    assert_same(np.load("s/copy.npy"), picture("uint8", 3).astype("float32"))
    assert "CV_8UC3, which does not fit" in wrapped("volume", "--image", "in.png", code=3).stderr
    assert "declare a cv::Mat_" in wrapped("cube", code=4).stderr


@pytest.mark.parametrize(
    ("kind", "dtype"), [("png", "uint8"), ("png", "uint16"), *(("tiff", one) for one in DEPTHS)]
)
def test_an_image_file_keeps_every_value_both_ways(kind, dtype):
    for channels in [(), (3,), (4,)]:
        image = picture(dtype, *channels)
        np.save("s/image.npy", image)
        done = wrapped(kind, "--out", f"copy=out.{kind}", code=None)
        if channels and dtype not in ("uint8", "uint16", "float32"):
            assert (done.returncode, "cannot hold" in done.stderr) == (4, True)
            continue
        assert done.returncode == 0, done.stderr
        assert_same(read_image(f"out.{kind}"), image)
        wrapped("copy", "--image", f"out.{kind}")
        assert_same(np.load("s/copy.npy"), image)


def test_an_image_is_never_converted_to_fit_a_format():
    np.save("s/image.npy", picture("float32"))
    for kind in ("png", "jpeg"):
        assert "cannot hold a CV_32FC1 matrix" in wrapped(kind, code=4).stderr
    assert os.listdir("s").count("copy.png") == 0


def test_a_jpeg_is_turned_upright_and_a_damaged_one_is_refused():
    np.save("s/image.npy", picture("uint8", 3))
    wrapped("jpeg")
    data = Path("s/copy.jpg").read_bytes()
    entry = struct.pack(">HHHIHHI", 1, 0x0112, 3, 1, 6, 0, 0)
    # The marker at its end stands for a thumbnail's.
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + entry + b"\xff\xd9"
    turned = data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:]
    Path("photo.JPEG").write_bytes(turned)
    wrapped("copy", "--image", "photo.JPEG")
    assert np.load("s/copy.npy").shape == (16, 12, 3)
    np.testing.assert_allclose(np.load("s/copy.npy"), cv2.imread("photo.JPEG").astype(int), atol=2)
    Path("cut.jpg").write_bytes(turned[:-40])
    assert "cut short" in wrapped("copy", "--image", "cut.jpg", code=3).stderr


@pytest.mark.parametrize("channels", [2, 4])
def test_a_tiff_that_opencv_would_change_is_refused(channels):
    Image.fromarray(picture("uint8", channels)).save("alpha.tif")
    assert "would drop some" in wrapped("copy", "--image", "alpha.tif", code=3).stderr


def test_a_jpeg_that_lacks_data_is_refused_though_it_has_its_end():
    noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3), "uint8")
    for options in ([], [cv2.IMWRITE_JPEG_PROGRESSIVE, 1], [cv2.IMWRITE_JPEG_RST_INTERVAL, 2]):
        data = cv2.imencode(".jpg", noise, options)[1].tobytes()
        Path("padded.jpg").write_bytes(data[:-2] + bytes(8) + data[-2:] + b"a trailer")
        wrapped("copy", "--image", "padded.jpg")
        for end in (len(data) // 2, data.rindex(b"\xff\xda")):
            Path("half.jpg").write_bytes(data[:end] + data[-2:])
            wrapped("copy", "--image", "half.jpg", code=3)


def tiff_kinds():
    for dtype in ("uint8", "uint16", "int16", "float32"):
        for big in (False, True):
            for colours in ("minisblack", "miniswhite"):
                yield picture(dtype), {"photometric": colours, "bigtiff": big}
            for colours, channels in [("minisblack", 2), ("minisblack", 3), ("rgb", 3), ("rgb", 4)]:
                options = {"photometric": colours, "bigtiff": big}
                yield picture(dtype, channels), {**options, "planarconfig": "contig"}
                planes = np.moveaxis(picture(dtype, channels), 2, 0)
                yield planes, {**options, "planarconfig": "separate"}
        stack = np.stack([picture(dtype)] * 2)
        yield stack, {"imagej": True, "truncate": True}
        yield stack, {"truncate": True}
        yield picture(dtype), {"imagej": True}
        yield picture(dtype), {"tile": (16, 16), "compression": "zlib", "byteorder": ">"}
        yield picture(dtype), {"extratags": [(274, "H", 1, 3)]}  # Upside down.
    yield picture("uint8") > 100, {}
    yield picture("uint8"), {"colormap": np.ones((3, 256), "uint16") * 300}
    yield picture("uint8", 4), {"photometric": "separated"}


def test_a_tiff_loads_as_tifffile_reads_it_or_is_refused():
    loaded = 0
    for image, options in tiff_kinds():
        tifffile.imwrite("in.tif", image, **options)
        done = wrapped("copy", "--image", "in.tif", code=None)
        assert done.returncode in (0, 3), done.stderr
        if done.returncode == 3:
            continue
        loaded += 1
        wanted = tifffile.imread("in.tif")
        if options.get("planarconfig") == "separate":
            wanted = np.moveaxis(wanted, 0, 2)
        if options.get("photometric") == "rgb":
            wanted = wanted[..., [2, 1, 0, 3][: wanted.shape[2]]]
        assert np.array_equal(np.load("s/copy.npy"), wanted), (image.dtype, options)
    assert loaded >= 30


def test_a_tiff_of_12_bits_is_not_scaled():
    tifffile.imwrite("in.tif", np.full((4, 6), 0x11, "uint8"))
    with tifffile.TiffFile("in.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(4)
        file.pages[0].tags["BitsPerSample"].overwrite(12)
    assert "would scale" in wrapped("copy", "--image", "in.tif", code=3).stderr


def test_what_is_no_single_image_is_refused():
    cv2.imwritemulti("stack.tif", [picture(), picture()])
    assert "has 2 pages" in wrapped("copy", "--image", "stack.tif", code=3).stderr
    for content in (b"", b"text", cv2.imencode(".png", picture())[1].tobytes()[:-60]):
        Path("bad.png").write_bytes(content)
        assert "cannot decode" in wrapped("copy", "--image", "bad.png", code=3).stderr


@pytest.mark.parametrize(
    ("name", "n", "message"),
    [
        ("halves", -1, "it is negative"),
        ("check_sign", -1, "Numerical argument out of domain"),
        ("system", -1, "Permission denied"),
        ("outcome", -1, "Connection timed out"),
        ("outcome", -2, "it was thrown"),
    ],
)
def test_an_expected_gives_its_value_or_fails_with_its_error(name, n, message):
    assert wrapped(name, "--n", n, code=1).stderr == f"{name}: {message}\n"
    assert list(Path("s").glob("*.json")) == []
    printed = {"halves": "low: 2\nhigh: 3\n", "check_sign": ""}.get(name, "same: 5\n")
    assert wrapped(name, "--n", 5).stdout == printed


def test_a_depth_that_only_a_later_opencv_has_is_an_error():
    assert wrapped("depth_size", "--depth=7").stdout == "size: 2\n"
    assert "convert it" in wrapped("depth_size", "--depth=8", code=1).stderr
