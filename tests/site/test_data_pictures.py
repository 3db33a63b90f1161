import io
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from django.core.files.storage import default_storage
from PIL import Image, ImageCms, ImageDraw

from crowdsite.common.errors import Refused
from crowdsite.projects.models import Project
from crowdsite.transfer import listing, pictures, zips
from tests.support.making import make_project
from tests.support.uploading import causes, counts, encoded, picture, run_import, zipped

pytestmark = pytest.mark.django_db

# A 64 × 64 picture of one red, written by libheif.
HEIC = (Path(__file__).parent / "red.heic").read_bytes()


def shown(data):
    item = pictures.store_image(Project(pk=0), "ref", data)
    assert default_storage.open(item.original).read() == data
    return [Image.open(default_storage.open(name)) for name in (item.picture, item.thumbnail)]


def assert_colour(image, point, colour):
    assert np.abs(np.subtract(image.getpixel(point), colour)).max() < 10, image.getpixel(point)


def claiming_size(side):
    """A PNG whose header alone is that large."""
    data = picture(0, size=(1, 1), mode="1")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_turned_photo_is_upright_and_loses_its_metadata():
    photo = Image.new("RGB", (80, 40), "blue")
    photo.paste("red", (0, 0, 40, 40))
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "a pug called Secret"
    for image in shown(encoded(photo, "JPEG", exif=exif, comment="Secret")):
        assert image.size == (40, 80)
        assert_colour(image, (20, 10), (255, 0, 0))
        assert not image.getexif()
        assert "comment" not in image.info


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (picture(32768, "TIFF", mode="I;16"), (128, 128, 128)),
        (picture(16384, "PNG", mode="I;16"), (64, 64, 64)),
        (picture(0.5, "TIFF", mode="F"), (128, 128, 128)),
        (picture((0, 255, 255, 0), "JPEG", mode="CMYK"), (255, 0, 0)),
        (picture("lime", "GIF"), (0, 255, 0)),
        (picture("blue", "WEBP"), (0, 0, 255)),
        (picture("blue", "JPEG", icc_profile=b"not a profile"), (0, 0, 255)),
        (HEIC, (255, 0, 0)),
    ],
    ids=["tiff-16", "png-16", "float", "cmyk", "gif", "webp", "bad-profile", "heic"],
)
def test_pictures_keep_their_colours(data, colour):
    for image in shown(data):
        assert_colour(image, (5, 5), colour)


def test_an_embedded_profile_is_applied():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = profile[blue], profile[red]  # what the file calls red is blue
    image, _ = shown(picture("red", icc_profile=bytes(profile)))
    assert_colour(image, (5, 5), (0, 0, 255))
    assert "icc_profile" not in image.info


@pytest.mark.parametrize("ink", ["black", "white"])
def test_writing_on_a_transparent_ground_is_visible(ink):
    sheet = Image.new("RGBA", (80, 30), (0, 0, 0, 0))
    ImageDraw.Draw(sheet).text((5, 5), "Hello", fill=ink, font_size=20)
    for image in shown(encoded(sheet, "PNG")):
        darkest, lightest = image.convert("L").getextrema()
        assert lightest - darkest > 150


def test_large_pictures_are_scaled_down():
    image, thumbnail = shown(picture(format="JPEG", size=(5000, 1000)))
    assert (image.width, thumbnail.width) == (2048, 256)
    example = pictures.store_example(Project(pk=0), picture(size=(1000, 500)))
    assert Image.open(default_storage.open(example)).size == (480, 240)


def test_bad_files_are_named_and_the_rest_import():
    project = make_project(items=0)
    files = {
        "good.png": picture(),
        "phone.heic": HEIC,
        "empty.jpg": b"",
        "huge.png": claiming_size(15_000),
        "large.png": claiming_size(11_000),
        "cut.jpg": encoded(Image.effect_noise((200, 200), 50), "JPEG")[:2000],
        "drawing.svg": b"<svg xmlns='http://www.w3.org/2000/svg'/>",
        "page.eps": picture(format="EPS"),
        "broken.zip": zipped({"a.png": picture()})[:-30],
        "really-heic.jpg": HEIC + bytes(8),
    }
    job = run_import(project, "items", files)
    assert set(project.items.values_list("ref", flat=True)) == {"good.png", "phone.heic", "really-heic.jpg"}
    expected = {
        "empty.jpg": "empty",
        "huge.png": "120 million pixels",
        "large.png": "11,000 × 11,000",
        "cut.jpg": "cut short",
        "drawing.svg": "not a picture",
        "page.eps": "not a picture",
        "broken.zip": "damaged",
    }
    assert causes(job).keys() == expected.keys()
    assert all(words in causes(job)[name] for name, words in expected.items()), causes(job)
    assert not job.uploads.exists()


def test_system_files_in_a_zip_go_unmentioned_and_folders_tell_items_apart():
    project = make_project(items=0)
    clutter = dict.fromkeys(["__MACOSX/a/._1.jpg", ".DS_Store", "a/.DS_Store", "a/Thumbs.db", "a/"], b"")
    real = {"a/1.jpg": picture("red", "JPEG"), "b\\1.jpg": picture("blue", "JPEG"), "a/1.png": picture()}
    job = run_import(project, "items", {"set.zip": zipped(clutter | real)})
    assert (counts(job), causes(job)) == ((3, 0, 0), {})
    assert set(project.items.values_list("ref", flat=True)) == {"a/1.jpg", "b/1.jpg", "a/1.png"}

    answers = "item,worker,label\n1.jpg,ann,Pug\n1.png,ann,Pug\nb/1.jpg,ann,Husky\n"
    job = run_import(project, "answers", {"answers.csv": answers})
    assert "ambiguous: it could be 'a/1.jpg', 'b/1.jpg'" in causes(job)[2]
    assert set(project.answers.values_list("item__ref", flat=True)) == {"a/1.png", "b/1.jpg"}
    assert project.items.count() == 3


def test_a_name_from_a_mac_zip_keeps_its_accents():
    data = zipped({"cafeXX.png": picture()}).replace(b"XX", "\u0301".encode())
    project = make_project(items=0)
    run_import(project, "items", {"set.zip": data})
    assert project.items.get().ref == "café.png"


def test_repeats_add_nothing_and_duplicates_are_reported():
    project = make_project(items=0)
    files = {"a.png": picture("red"), "b.png": picture("blue"), "copy.png": picture("red")}
    job = run_import(project, "items", files)
    assert (counts(job), job.copies, causes(job)) == ((3, 0, 0), 1, {"copy.png": "A duplicate of 'a.png'."})
    again = run_import(project, "items", files | {"b.png": picture("green")})
    assert counts(again) == (0, 2, 1)
    assert "has this name" in causes(again)["b.png"]
    assert listing.withdraw_duplicates(project=project, by=project.owner) == 1
    assert project.items.get(outcome="withdrawn").ref == "copy.png"


def test_files_that_come_after_answers_attach_to_their_items():
    project = make_project(items=0)
    names = ["1.jpg", "2", "https://pictures.example/x/3%20b.jpg?size=9", "4.jpg"]
    run_import(
        project, "answers", {"a.csv": "item,worker,label\n" + "".join(f"{n},ann,Pug\n" for n in names)}
    )
    paths = ["dogs/1.jpg", "dogs/2.png", "3 b.jpg", "a/4.jpg", "b/4.jpg"]
    files = {path: picture((40 * n, 0, 0)) for n, path in enumerate(paths)}
    job = run_import(project, "items", files)
    assert set(project.items.exclude(picture="").values_list("ref", "answered", "outcome")) == {
        *((name, 1, "open") for name in names[:3]),
        ("a/4.jpg", 0, "open"),
        ("b/4.jpg", 0, "open"),
    }
    assert "ambiguous" in causes(job)["a/4.jpg"]
    assert counts(run_import(project, "items", files)) == (0, 5, 0)


def test_two_names_that_could_mean_one_picture_are_both_refused():
    project = make_project(items=0)
    run_import(project, "items", {"1.jpg": picture()})
    job = run_import(project, "answers", {"a.csv": "item,worker,label\na/1.jpg,x,Pug\nb/1.jpg,y,Husky\n"})
    assert counts(job) == (0, 0, 2)


def test_a_zip_bomb_is_refused_unopened(monkeypatch):
    monkeypatch.setattr(zips, "SMALL_BYTES", 2**20)
    job = run_import(make_project(items=0), "items", {"b.zip": zipped({"a.png": bytes(2**23)})}, "failed")
    assert "200 times its size" in job.error
    assert not job.uploads.exists()


@pytest.mark.parametrize("limit", ["MAX_FILES", "_DIRECTORY_BYTES"])
def test_a_zip_of_too_many_files_is_refused(monkeypatch, limit):
    monkeypatch.setattr(zips, limit, 100)
    with pytest.raises(Refused, match="too many files"):
        zips.open_zip(io.BytesIO(zipped({str(n): b"" for n in range(101)})))


def test_what_a_zip_must_not_unpack_is_listed(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES", 2**20)
    files = {"big.png": bytes(2**21), "inner.zip": zipped({}), "../../up.png": picture()}
    uploaded = {"a.zip": zipped(files), "b.zip": zipped({"odd.png": picture()}, zipfile.ZIP_BZIP2)}
    job = run_import(make_project(items=0), "items", uploaded)
    assert causes(job).keys() == {"big.png", "inner.zip", "odd.png"}
    assert job.project.items.get().original.startswith(f"projects/{job.project_id}/items/")
