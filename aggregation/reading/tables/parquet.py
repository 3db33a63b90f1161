"""Parquet files."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from aggregation.errors import InputError
from aggregation.reading import limits
from aggregation.reading.report import Report
from aggregation.reading.tables.base import Batch, Table, batch_rows, check_length, check_width
from aggregation.reading.tables.source import Source, check_unpacked, refusing_damage


class ParquetTable(Table):
    format = "parquet"

    def __init__(self, source: Source) -> None:
        with refusing_damage("Parquet"):
            self._file = pq.ParquetFile(source.file, buffer_size=1 << 16, pre_buffer=False)
            metadata = self._file.metadata
            check_length(metadata.num_rows)
            check_width(metadata.num_columns)
            groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
            values = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
            check_unpacked(max(sum(group.total_byte_size for group in groups), 4 * values))
            longest = _longest_text(source, metadata)
            super().__init__(self._file.schema_arrow.names)
        self._batch_rows = max(1, min(batch_rows(len(self.columns)), limits.ROW_CHARACTERS // longest))

    def _batches(self, report: Report) -> Iterator[Batch]:
        done = 0
        with refusing_damage("Parquet"):
            for batch in self._file.iter_batches(self._batch_rows, use_threads=False):
                batch.validate(full=True)
                rows = list(zip(*(column.to_pylist() for column in batch.columns), strict=True))
                done += len(rows)
                self.progress = done / max(self._file.metadata.num_rows, done, 1)
                yield range(done - len(rows) + 1, done + 1), rows


def _longest_text(source: Source, metadata: pq.FileMetaData) -> int:
    """Parquet stores a repeated text once, so texts are measured before they are spelled out."""
    columns = map(metadata.schema.column, range(metadata.num_columns))
    paths = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(source.file, metadata=metadata, read_dictionary=paths, pre_buffer=False)
    longest, total = 1, 0
    for group in range(metadata.num_row_groups):
        for batch in file.iter_batches(1 << 16, row_groups=[group], columns=paths, use_threads=False):
            for array in batch.columns:
                while hasattr(array, "value_lengths"):
                    array = array.flatten()
                if isinstance(array, pa.DictionaryArray):
                    lengths = pc.binary_length(array.dictionary).take(array.indices)
                    longest = max(longest, pc.max(lengths).as_py() or 0)
                    total += pc.sum(lengths).as_py() or 0
            check_unpacked(total)
    if longest > limits.CELL_CHARACTERS:
        raise InputError(f"A cell is longer than {limits.CELL_CHARACTERS:,} characters.")
    return longest
