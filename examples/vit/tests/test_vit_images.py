import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from vit_support import needs_vit, photograph, run_with_pytorch, save_model, vit, vit_refusal

pytestmark = needs_vit


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    run_with_pytorch("pillow_images.py", folder)
    return folder


def pixels_of(*files, model="--seeded=tiny"):
    vit(model, "--save-pixels=pixels.npy", *files)
    return np.load("pixels.npy")


def refusal_of(data):
    Path("bad image").write_bytes(data)
    message = vit_refusal("--seeded=tiny", "--save-logits=out.npy", photograph(), "bad image")
    assert message.startswith("vit: bad image: ")
    assert not Path("out.npy").exists()
    return message


@pytest.mark.parametrize(("method", "side"), [("bilinear", 32), ("bicubic", 8)])
def test_every_kind_of_image_has_the_pixels_that_pillow_gives(images, method, side):
    expected = np.load(images / f"{method}.npz")
    files = [images / name for name in expected]
    if method == "bicubic":
        plain = {"resample": 3, "do_rescale": False, "do_normalize": False}
        got = pixels_of(*files, model=save_model(preprocessor=plain))
    else:
        got = np.rint((pixels_of(*files) + 1) * 127.5)
    assert got.shape == (len(files), 3, side, side)
    pairs = zip(expected, got.transpose(0, 2, 3, 1), strict=True)
    assert [name for name, pixels in pairs if not np.array_equal(pixels, expected[name])] == []


@pytest.mark.parametrize("name", ["31x33.jpg", "progressive.jpg", "31x33.png", "interlaced.png"])
def test_an_image_that_is_cut_off_anywhere_is_refused(images, name):
    data = (images / name).read_bytes()
    for length in (1, 7, 30, 200, len(data) // 2, len(data) - 30, len(data) - 1):
        assert "damaged" in refusal_of(data[:length])


@pytest.mark.parametrize("name", ["640x480.jpg", "640x480.png"])
def test_an_image_with_a_piece_missing_is_refused(images, name):
    data = (images / name).read_bytes()
    assert "damaged" in refusal_of(data[:8192] + data[12288:])


def test_a_png_with_one_bit_changed_is_refused(images):
    data = bytearray((images / "31x33.png").read_bytes())
    data[len(data) // 2] ^= 1
    assert "damaged PNG" in refusal_of(data)


def test_what_cameras_add_to_a_jpeg_changes_nothing():
    data = photograph().read_bytes()
    exif = b"Exif\0\0MM\0*\xff\xff\xff\xf0"
    variants = {
        "video after it": data + b"ftypmp42" * 100,
        "padding in the header": data.replace(b"\xff\xdb", b"\0" * 99 + b"\xff\xdb", 1),
        "padding at the end": data[:-2] + b"\0\0\0\0" + data[-2:],
        "damaged exif": data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:],
    }
    for name, content in variants.items():
        Path(name).write_bytes(content)
    original, *others = pixels_of(photograph(), *variants)
    assert [np.array_equal(original, other) for other in others] == [True] * 4


def test_a_header_that_promises_too_much_is_refused(images):
    data = bytearray((images / "31x33.png").read_bytes())
    for side, cause in [(900_000, "900000x900000 pixels"), (16_000, "damaged")]:
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
        assert cause in refusal_of(data)


def test_what_is_no_image_is_refused():
    assert "it is empty" in refusal_of(b"")
    assert "neither a JPEG nor a PNG" in refusal_of(b"RIFF\0\0\0\0WEBP")
    assert "absent.jpg: cannot open: No such file" in vit_refusal("--seeded=tiny", "absent.jpg")
    assert "Is a directory" in vit_refusal("--seeded=tiny", ".")
