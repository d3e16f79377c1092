"""A program that reads a picture on standard input and writes a plain JPEG, or says why not and exits with REFUSED.

A header does not show all that a decoder will allocate, so the system limits this process. It loads nothing of Django.
"""

import io
import resource
import sys

import pi_heif
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

MEGABYTE = 1024 * 1024
# Pillow holds four whole copies of a WebP.
MEGAPIXELS = {"JPEG": 52, "HEIF": 52, "PNG": 52, "WEBP": 25}
SIDE_LIMIT = 20_000
LONGEST_SIDE = 2048
REFUSED = 3
DAMAGED = "is damaged or incomplete, and cannot be read as a picture."
TOO_HEAVY = "needs too much memory to open. Save a smaller copy, and add that."


class Unusable(Exception):
    """Its text follows the file's name in a sentence."""


def main(memory_limit: int) -> None:
    if sys.platform == "linux":  # elsewhere this limit leaves out mapped memory
        resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False, decode_threads=2)
    Image.MAX_IMAGE_PIXELS = None  # ours are lower, and name the limit
    PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = 16 * MEGABYTE  # editors leave long histories
    try:
        with Image.open(io.BytesIO(sys.stdin.buffer.read()), formats=list(MEGAPIXELS)) as image:
            _check_size(image)
            _redrawn(image).save(sys.stdout.buffer, "JPEG", quality=85)
    except (Unusable, MemoryError, OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        print(_cause(error), end="")
        sys.exit(REFUSED)


def _check_size(image: Image.Image) -> None:
    """From the header, before anything is unpacked."""
    most = MEGAPIXELS.get(image.format or "", MEGAPIXELS["JPEG"])  # a JPEG with a second picture in it is an MPO
    if image.width * image.height > most * 10**6:
        raise Unusable(f"has more than {most} megapixels{', the limit for WebP' if image.format == 'WEBP' else ''}.")
    if max(image.size) > SIDE_LIMIT:
        raise Unusable(f"is more than {SIDE_LIMIT:,} pixels wide or high.")


def _redrawn(image: Image.Image) -> Image.Image:
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # a JPEG can be unpacked at a fraction of its size
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if image.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        image = image.point(lambda level: level / 256).convert("L")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))  # first, so that the copies below are small
    pixels = image.convert("RGBA")
    # A new image, since Pillow carries some metadata over from one that it has opened, and trips on damaged tags.
    plain = Image.new("RGB", pixels.size, "white")
    plain.paste(pixels, mask=pixels)
    plain.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(plain, in_place=True)
    return plain


def _cause(error: Exception) -> str:
    if isinstance(error, Unusable):
        return str(error)
    if isinstance(error, Image.UnidentifiedImageError):
        return "is not a JPEG, HEIC, PNG or WebP picture, or it is damaged."
    if "MAX_TEXT" in str(error):  # Pillow and libheif have no error types for these
        return "holds too much text beside the picture."
    return TOO_HEAVY if isinstance(error, MemoryError) or "memory" in str(error).lower() else DAMAGED


if __name__ == "__main__":
    main(int(sys.argv[1]))
