"""Uploaded pictures: the original is kept, and pages show copies that Pillow wrote."""

import hashlib
import io
import warnings

import numpy as np
import pi_heif
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from PIL import Image, ImageCms, ImageOps, ImageStat, UnidentifiedImageError

from crowdsite.common.codes import new_key
from crowdsite.common.errors import Refused
from crowdsite.labeling.intake import NewItem
from crowdsite.projects import options
from crowdsite.projects.models import Option, Project

MAX_BYTES = 100 * 2**20
MAX_PIXELS = 120_000_000
DISPLAY_SIDE = 2048
EXAMPLE_SIDE = 480
THUMBNAIL_SIDE = 256
# Naming the formats keeps uploads from decoders that start other programs, as EPS does.
SUFFIXES = {
    "JPEG": ".jpg",
    "PNG": ".png",
    "WEBP": ".webp",
    "GIF": ".gif",
    "TIFF": ".tif",
    "BMP": ".bmp",
    "AVIF": ".avif",
    "HEIF": ".heic",
}
FORMATS = "JPEG, PNG, WebP, GIF, TIFF, BMP, AVIF or HEIC"
# Small drawings and scans stay lossless. Above this, PNG files grow too heavy for a phone.
_LOSSLESS_PIXELS = 500_000

pi_heif.register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # MAX_PIXELS is the limit here


def store_image(project: Project, ref: str, data: bytes) -> NewItem:
    """Writes the original, a display copy and a thumbnail. Raises Refused with the cause."""
    image, kind = _decode(data, DISPLAY_SIDE)
    key = new_key()
    stem = f"projects/{project.pk}/items/{key[:2]}/{key}"
    lossless = kind not in ("JPEG", "HEIF") and image.width * image.height <= _LOSSLESS_PIXELS
    picture = _save(image, f"{stem}-picture", lossless=lossless)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    return NewItem(
        ref=ref,
        original=default_storage.save(stem + SUFFIXES[kind], ContentFile(data)),
        picture=picture,
        thumbnail=_save(image, f"{stem}-thumbnail"),
        checksum=checksum(data),
    )


def store_example(project: Project, data: bytes) -> str:
    """A small picture that illustrates an option. Returns its name in storage."""
    image, _ = _decode(data, EXAMPLE_SIDE)
    return _save(image, f"projects/{project.pk}/examples/{new_key()}")


def set_example(*, project: Project, option: Option, upload: UploadedFile) -> None:
    """Gives an option an uploaded picture. Nothing stays in storage if that fails."""
    check_size(upload.size or 0)
    stored = store_example(project, upload.read())
    try:
        options.set_example(project=project, option=option, stored_name=stored)
    except Exception:
        default_storage.delete(stored)
        raise


def discard(item: NewItem) -> None:
    """Removes the files of an item that was not stored after all."""
    for name in filter(None, (item.original, item.picture, item.thumbnail)):
        default_storage.delete(name)


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def check_size(size: int) -> None:
    if size == 0:
        raise Refused("The file is empty.")
    if size > MAX_BYTES:
        raise Refused(f"The file is larger than {MAX_BYTES // 2**20} MB, the limit for a picture.")


def _decode(data: bytes, side: int) -> tuple[Image.Image, str]:
    """An upright sRGB picture of at most `side` pixels each way, and the format that it came in."""
    check_size(len(data))
    too_many = f"more than {MAX_PIXELS // 10**6} million pixels. Scale it down and add it again."
    try:
        image: Image.Image = Image.open(io.BytesIO(data), formats=list(SUFFIXES))
        if image.width * image.height > MAX_PIXELS:
            raise Refused(f"The picture is {image.width:,} × {image.height:,}: {too_many}")
        kind = "JPEG" if image.format == "MPO" else str(image.format)
        scale = min(1, side / max(image.size))
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        image = _eight_bit(image)
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        image = _srgb(_opaque(image), profile)
    except Refused:
        raise
    except Image.DecompressionBombError as error:
        raise Refused(f"The picture has {too_many}") from error
    except UnidentifiedImageError as error:
        raise Refused(f"This is not a picture in {FORMATS} format.") from error
    except MemoryError as error:
        raise Refused("The picture is too large for this server's memory. Scale it down.") from error
    except Exception as error:  # decoders raise nearly any type on a damaged file
        raise Refused("The picture is damaged or cut short, and cannot be read.") from error
    image.info = {}
    return image, kind


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys at 255, which turns most of them white."""
    if image.mode.startswith("I") or image.mode == "F":
        deep = image.mode.startswith("I;16")
        levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False, posinf=0, neginf=0)
        low, high = min(0.0, float(levels.min())), float(levels.max())
        if deep and high >= 4096:  # below that, a sensor's 12 bits or fewer are stretched to be seen
            high = 65535
        elif 0 <= high <= 1:
            high = 1
        levels -= low
        levels *= 255 / max(high - low, 1e-30)
        return Image.fromarray(levels.round(out=levels).astype(np.uint8))
    if image.has_transparency_data:
        wanted = "LA" if image.mode in ("L", "LA") else "RGBA"
    else:
        wanted = image.mode if image.mode in ("L", "CMYK", "LAB") else "RGB"
    return image if image.mode == wanted else image.convert(wanted)


def _opaque(image: Image.Image) -> Image.Image:
    """On white, unless nearly all that is drawn is white itself."""
    if image.mode not in ("LA", "RGBA"):
        return image
    alpha = image.getchannel("A")
    pale = alpha.getbbox() and ImageStat.Stat(image.convert("L"), alpha).mean[0] > 235
    ground = Image.new(image.mode[:-1], image.size, "#404040" if pale else "white")
    ground.paste(image.convert(ground.mode), mask=alpha)
    return ground


def _srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            target = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), target, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # browsers, too, ignore a profile that is damaged or of another colour space
    return image if image.mode == "RGB" else image.convert("RGB")


def _save(image: Image.Image, stem: str, *, lossless: bool = False) -> str:
    file = io.BytesIO()
    if lossless:
        image.save(file, "PNG", compress_level=3)
    else:
        image.save(file, "JPEG", quality=88)
    return default_storage.save(stem + (".png" if lossless else ".jpg"), ContentFile(file.getvalue()))
