"""Turns an upload into a plain JPEG. Only its pixels are kept: no position, no camera, nothing hidden after them."""

import io
from dataclasses import dataclass
from typing import Any

from django.core.files import File
from PIL import Image, ImageOps

from recovery.errors import Invalid

MEGABYTE = 1024 * 1024
SIZE_LIMIT = 15 * MEGABYTE
PIXEL_LIMIT = 52_000_000
LONGEST_SIDE = 2048
FORMATS = ("JPEG", "PNG", "WEBP")
MEDIA_TYPE = "image/jpeg"


@dataclass(frozen=True)
class Picture:
    data: bytes
    width: int
    height: int


def cleaned(upload: "File[Any]") -> Picture:
    """Raises Invalid, naming the file."""
    name = f"“{(upload.name or 'The file')[:80]}”"
    if upload.size > SIZE_LIMIT:
        raise Invalid({"photos": f"{name} is too large. A photo can have {SIZE_LIMIT // MEGABYTE} MB at most."})
    too_many_pixels = Invalid({"photos": f"{name} has more than {PIXEL_LIMIT // 10**6} megapixels."})
    try:
        with Image.open(upload, formats=FORMATS) as image:
            if image.width * image.height > PIXEL_LIMIT:  # known from the header, before anything is unpacked
                raise too_many_pixels
            return _redrawn(image)
    except Image.DecompressionBombError:
        raise too_many_pixels from None
    except Image.UnidentifiedImageError:
        raise Invalid({"photos": f"{name} is not a JPEG, PNG or WebP picture."}) from None
    except (OSError, SyntaxError, ValueError):
        raise Invalid({"photos": f"{name} is damaged or incomplete, and cannot be read as a picture."}) from None


def _redrawn(image: Image.Image) -> Picture:
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))  # a large JPEG is then unpacked at a fraction of its size
    upright = ImageOps.exif_transpose(image)
    if upright.mode.startswith("I"):  # 16-bit grey, which a plain conversion would clip to white
        upright = upright.point(lambda level: level / 256).convert("L")
    upright = upright.convert("RGBA")
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    # A new image, since Pillow carries some metadata from one that it has opened into what it saves.
    plain = Image.new("RGB", upright.size, "white")
    plain.paste(upright, mask=upright)
    data = io.BytesIO()
    plain.save(data, "JPEG", quality=85)
    return Picture(data.getvalue(), *plain.size)
