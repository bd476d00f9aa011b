"""The record of how a table was made, which is kept beside it."""

import hashlib
import json

import mien
from mien import networks
from mien.outputs.files import whole_file
from mien.pipeline import Analyzer


def write_settings(table: str, analyzer: Analyzer) -> None:
    record = {
        "mien": mien.__version__,
        "settings": {"min_face": analyzer.min_face, "crops": analyzer.crops, "fps": analyzer.fps},
        "networks": {
            name: hashlib.sha256(networks.model_bytes(name)).hexdigest() for name in networks.NAMES
        },
    }
    # It belongs to the table, so it is replaced whenever the table is.
    with whole_file(f"{table}.settings.json", overwrite=True) as file:
        file.write(json.dumps(record, indent=2).encode() + b"\n")
