"""Rows as Parquet files that `datasets` loads, with their pictures inside."""

import json
from pathlib import Path
from typing import Any

from pixelide.models.errors import needs_extra

_GROUP_BYTES = 2**25
_FILE_BYTES = 2**29
_TEXT = {"_type": "Value", "dtype": "string"}
_FEATURES = {
    "text": _TEXT,
    "integer": {"_type": "Value", "dtype": "int64"},
    "number": {"_type": "Value", "dtype": "float64"},
    "truth": {"_type": "Value", "dtype": "bool"},
    "images": {"_type": "List", "feature": {"_type": "Image"}},
    # A struct would give every message every key, with nulls that TRL and chat templates take for values.
    "objects": {"_type": "List", "feature": {"_type": "Json"}},
}


class Parquet:
    """`columns` gives each name's kind, a key of `_FEATURES`. Text and objects come encoded."""

    def __init__(self, folder: Path, columns: dict[str, str]) -> None:
        with needs_extra("export", "The trl format"):
            import pyarrow as pa
        types = {
            "text": pa.string(),
            "integer": pa.int64(),
            "number": pa.float64(),
            "truth": pa.bool_(),
            "images": pa.list_(pa.struct({"bytes": pa.binary(), "path": pa.string()})),
            "objects": pa.list_(pa.json_()),
        }
        features = {name: _FEATURES[kind] for name, kind in columns.items()}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        self._schema = pa.schema({name: types[kind] for name, kind in columns.items()}, metadata)
        self._plain = pa.schema(
            {name: (types | {"objects": pa.list_(pa.string())})[kind] for name, kind in columns.items()}
        )
        self._folder, self._files = folder, 0
        self._rows: list[dict[str, Any]] = []
        self._held = 0
        self._writer: Any = None

    def add(self, row: dict[str, Any], size: int) -> None:
        self._rows.append(row)
        self._held += size
        if self._held >= _GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self._folder / f"{self._files:05}.parquet"
        # Neighbouring rows share most pictures and messages, and a large dictionary stores each once.
        self._writer = self._writer or pq.ParquetWriter(
            path, self._schema, compression="zstd", dictionary_pagesize_limit=2**30, write_statistics=False
        )
        self._writer.write_table(pa.Table.from_pylist(self._rows, self._plain).cast(self._schema))
        self._rows, self._held = [], 0
        if path.stat().st_size >= _FILE_BYTES:
            self.close()

    def close(self) -> None:
        if self._rows:
            self._flush()
        if self._writer:
            self._writer.close()
            self._writer, self._files = None, self._files + 1
