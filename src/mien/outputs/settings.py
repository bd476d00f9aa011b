"""The record of how a table was made, which is kept beside it."""

import json

import mien
from mien.pipeline import Analyzer
from mien.saving import whole_file


def write_settings(table: str, analyzer: Analyzer) -> None:
    model = analyzer.loaded_model
    record = {
        "mien": mien.__version__,
        "settings": {"min_face": analyzer.min_face, "crops": analyzer.crops, "fps": analyzer.fps},
        "model": {"method": model.method, "classes": model.classes, "about": model.about},
        "networks": {name: network.sha256 for name, network in model.networks.items()},
    }
    # It belongs to the table, so it is replaced whenever the table is.
    with whole_file(f"{table}.settings.json", overwrite=True) as file:
        file.write(json.dumps(record, indent=2).encode() + b"\n")
