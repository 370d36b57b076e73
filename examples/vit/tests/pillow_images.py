"""Writes images of every kind into a folder, and what Pillow makes of them: at 32x32 with its
bilinear filter, and at 8x8 with its bicubic one."""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

# Each pass's first row and column, and its steps down and across.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
ADAM7 += [(1, 0, 2, 1)]
random = np.random.default_rng(0)


def noise(width, height, mode="RGB"):
    return Image.frombytes(mode, (width, height), random.bytes(width * height * len(mode)))


def write_png(path, values, interlaced):
    """For the kinds that Pillow reads but does not write."""
    height, width, channels = values.shape
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, down, across in passes for row in values[y::down, x::across]]
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    chunks = [
        b"IHDR" + struct.pack(">IIBBxxB", width, height, 8 * values.itemsize, colour, interlaced),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    framed = (struct.pack(f">I{len(one)}sI", len(one) - 4, one, zlib.crc32(one)) for one in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def write_images(folder):
    for width, height in [(1, 1), (2, 3), (32, 32), (31, 33), (640, 480), (3000, 2), (3, 3000)]:
        noise(width, height).save(folder / f"{width}x{height}.png")
        noise(width, height).save(folder / f"{width}x{height}.jpg")
    for subsampling in range(3):
        noise(37, 29).save(folder / f"subsampled-{subsampling}.jpg", subsampling=subsampling)
    noise(37, 29).save(folder / "progressive.jpg", progressive=True)
    noise(37, 29).save(folder / "restarts.jpg", restart_marker_blocks=2)
    noise(37, 29).save(folder / "rgb.jpg", keep_rgb=True)
    noise(37, 29).save(folder / "two-pictures.jpg", "MPO", append_images=[noise(9, 9)])
    noise(37, 29).save(folder / "a JPEG by another näme.png", "JPEG")
    for mode in ("L", "CMYK"):
        noise(32, 32, mode).save(folder / f"{mode}.jpg")
    for mode in ("L", "LA", "RGBA"):
        noise(32, 32, mode).save(folder / f"{mode}.png")
    noise(32, 32).convert("1").save(folder / "one-bit.png")
    noise(32, 32).quantize(13).save(folder / "palette.png", bits=4)
    noise(32, 32).quantize(99).save(folder / "palette-alpha.png", transparency=random.bytes(70))
    noise(32, 32, "L").save(folder / "colour-key.png", transparency=7)
    for channels in range(1, 5):
        values = random.integers(0, 2**16, (35, 41, channels)).astype(">u2")
        write_png(folder / f"16-bit-{channels}.png", values, interlaced=channels == 4)
    write_png(folder / "interlaced.png", np.asarray(noise(41, 35)), interlaced=True)
    for orientation in range(10):
        exif = Image.Exif()
        exif.endian = "<>"[orientation % 2]
        exif.update({0x10F: "maker", 0x112: orientation})
        for kind in ("jpg", "png"):
            noise(50, 41).save(folder / f"orientation-{orientation}.{kind}", exif=exif)


def decode(path):
    image = ImageOps.exif_transpose(Image.open(path))
    # Pillow would clip this kind alone, instead of keeping the high bytes.
    if image.mode == "I;16":
        image = Image.fromarray(np.uint8(np.asarray(image) >> 8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def main():
    folder = Path(sys.argv[1])
    write_images(folder)
    images = {path.name: decode(path) for path in sorted(folder.iterdir())}
    for name, side in [("bilinear", 32), ("bicubic", 8)]:
        method = Image.Resampling[name.upper()]
        resized = {file: image.resize((side, side), method) for file, image in images.items()}
        np.savez(folder / name, **resized)


if __name__ == "__main__":
    main()
