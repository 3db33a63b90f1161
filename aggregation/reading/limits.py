"""Sizes past which a file is refused. docs/formats.md states them."""

FILE_BYTES = 2 << 30
# What an xlsx or Parquet file may unpack to.
UNPACKED_BYTES = 1 << 30
EXPANSION = 200
# Parts that are held in memory whole: a workbook's shared texts, a JSON file that is one object.
WHOLE_BYTES = 128 << 20
ROWS = 20_000_000
COLUMNS = 5_000
CELL_CHARACTERS = 1_000_000
ROW_CHARACTERS = 8_000_000
NESTING = 50
LABELS = 50_000
BAD_ROWS = 100_000
LISTED_BAD_ROWS = 1_000
