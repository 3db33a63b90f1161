"""Oversized and damaged files get an InputError, and nothing else."""

import contextlib
import io
import json
import random
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aggregation.errors import InputError
from aggregation.reading import AnswerFile, Choices, ItemFile, TruthFile, limits, load_answers
from tests.reading import exports
from tests.reading.helpers import file_of, read, table_file, workbook

HEADER = ["item", "worker", "label"]
BOOK = workbook(Sheet=[HEADER, ["i", "a", "x"]])

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (900 << 20, 900 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from aggregation import commands
for path in sys.argv[1:]:
    assert commands.run("convert", [path]) == 1
"""


def rezipped(content, change):
    file = io.BytesIO()
    with zipfile.ZipFile(file_of(content)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


def parquet_of_one_repeated_text():
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), pa.array(["x" * 500_000]))
    pq.write_table(pa.table({"item": column}), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


def test_oversized_files_are_refused_under_a_cap_on_memory_and_time(tmp_path, monkeypatch):
    cases = [
        ("line is longer", b"x" * 9_000_000),
        ("cell is longer", b"item,worker,label\ni,a," + b"x" * 2_000_000),
        ("columns", b"a," * 100_000),
        ("nested", b"[" * 100_000),
        ("nested", b'{"a":' * 100_000),
        ("nested", b'[{"a":' + b"[" * 60 + b"]" * 60 + b"}]"),
        ("is longer", b'[{"a":"' + b"x" * 20_000_000),
        ("times its size", rezipped(BOOK, lambda xml: xml + b" " * 30_000_000)),
        ("rows", rezipped(BOOK, lambda xml: xml.replace(b'<row r="2"', b'<row r="999999999"'))),
        ("unpacks", parquet_of_one_repeated_text()),
        ("larger than", b""),
    ]
    paths = [tmp_path / str(number) for number in range(len(cases))]
    for path, (_, content) in zip(paths, cases, strict=True):
        path.write_bytes(content)
    with paths[-1].open("wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    for message, (cause, _) in zip(done.stderr.splitlines(), cases, strict=True):
        assert cause in message


@pytest.mark.parametrize(("limit", "cause"), [("ROWS", "5 rows"), ("LABELS", "5 different labels")])
@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "xlsx"])
def test_too_many_rows_or_labels_are_refused(monkeypatch, limit, cause, format):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=cause):
        read(table_file(HEADER, [[n, "a", n] for n in range(6)], format))


PLAIN = (
    [*HEADER[:2], "labels", "feature:f", "offered", "time", "text"],
    [["i", "a", ["x"], "y", ["x"], "1/2/25", "t"]] * 2,
)
SEEDS = [
    *((table_file(*PLAIN, format), Choices()) for format in ("csv", "jsonl", "parquet", "xlsx")),
    (exports.MTURK_FORM, Choices(label="bird", features=["loud"])),
    (exports.TOLOKA, Choices()),
    (exports.ZOONIVERSE, Choices(workflow="8")),
    (exports.APPEN, Choices(labels="birds")),
    (exports.LABEL_STUDIO.encode(), Choices()),
    (exports.LABEL_STUDIO_MIN.encode(), Choices()),
    (exports.WIDE.encode(), Choices(worker_columns=["Ann", "Bob"])),
]
SCRAPS = [
    *(bytes([byte]) for byte in b"\"',;\t\n\r[]{}\\|:\0\xff9"),
    b"\\ud800",
    b"null",
    b"1e999",
    b"9" * 5_000,
]
VALUES = [None, True, 1.5, "", "x", "\ud800", "[1]", [], [[]], [None], [{}], {}, {"choices": 3}, {"a": {}}]


def with_damaged_bytes(content, chance):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content) + 1)
        content = content[:at] + chance.choice([*SCRAPS, b""]) + content[at + chance.choice([0, 1, 1, 9]) :]
    return content


def with_wrong_types(value, chance):
    if chance.random() < 0.04:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: with_wrong_types(inner, chance) for key, inner in value.items()}
    return [with_wrong_types(inner, chance) for inner in value] if isinstance(value, list) else value


def damaged(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.7:
        return rezipped(content, lambda xml: with_damaged_bytes(xml, chance))
    if content.startswith(b"[") and chance.random() < 0.7:
        return json.dumps(with_wrong_types(json.loads(content), chance)).encode()
    return with_damaged_bytes(content, chance)


def read_in_every_way(content, choices):
    """How many of the readers took the file."""
    taken = 0
    with contextlib.suppress(InputError):
        taken += bool(load_answers(file_of(content), choices))
    for opener, arguments in [(AnswerFile, [choices]), (TruthFile, []), (ItemFile, [])]:
        with contextlib.suppress(InputError), opener(file_of(content), *arguments) as file:
            text = json.dumps(
                [file.columns, file.preview(), list(file.rows())], default=str, ensure_ascii=False
            )
            assert "\\u0000" not in text.encode().decode().replace("\\\\", "")  # a database could store it
            taken += 1
    return taken


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damaged_files_raise_only_input_errors(seed):
    (content, choices), chance = SEEDS[seed], random.Random(seed)
    assert read_in_every_way(content, choices) >= 2
    for _ in range(40):
        read_in_every_way(damaged(content, chance), choices)
