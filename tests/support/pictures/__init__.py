"""Pictures as a phone held upright takes them: stored on their side, with a name and a position in their tags.

pi-heif cannot write, so the HEIC files were made from `on_its_side` by pillow-heif 1.8, with `GRID_TILE_SIZE = 512`.
"""

import io
from pathlib import Path

from PIL import ExifTags, Image

SIZES = {12: (4032, 3024), 50: (8160, 6144)}


def on_its_side(megapixels, kind="JPEG", **options):
    """Blue, with a red quarter that is at the top right once it is upright."""
    width, height = SIZES[megapixels]
    image = Image.new("RGB", (width, height), "blue")
    image.paste("red", (0, 0, width // 2, height // 2))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "secret name"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    image.save(data := io.BytesIO(), kind, exif=exif.tobytes(), **options)
    return data.getvalue()


def heic(megapixels):
    return (Path(__file__).parent / f"{megapixels}-megapixels.heic").read_bytes()
