"""A set of networks with its contract, and how one network is run. The bundled set lies here."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mien.errors import runtime_error
from mien.vision.geometry import MEASURES
from mien.vision.networks.contract import Contract

# ONNX Runtime reads this as it loads; its official builds otherwise send telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

FOLDER = Path(__file__).parent
BATCH_SIZE = 16  # crops; more would not fit the CPU's cache


def load_runtime() -> Any:
    """Import ONNX Runtime, or raise an `InstallationError` that names the remedy."""
    try:
        import onnxruntime
    except ImportError as error:
        raise runtime_error(error) from error
    return onnxruntime


@dataclass(frozen=True, repr=False)
class Network:
    """One ONNX file. Any number of threads may call it at once."""

    data: bytes

    def __call__(self, images: NDArray[np.uint8], output: str = "values") -> NDArray[np.float32]:
        """The named output, for grey images of shape `(n, height, width)`."""
        return self._session.run([output], {"pixels": images[:, None]})[0]

    def rows(self, crops: NDArray[np.uint8], outputs: Sequence[str]) -> list[NDArray[np.float32]]:
        """Each named output as `(n, values)`, for any number of `(n, side, side)` crops."""
        batches = [
            self._session.run(outputs, {"pixels": crops[start : start + BATCH_SIZE, None]})
            for start in range(0, len(crops), BATCH_SIZE)
        ]
        whole = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
        return [output.reshape(len(crops), -1) for output in whole]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return Network, (self.data,)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def _session(self) -> Any:
        onnxruntime = load_runtime()
        # For a program that had imported ONNX Runtime before mien.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # The networks are too small to share out; mien runs several side by side instead.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # A memory plan would be kept for every size of image ever seen.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(self.data, options, ["CPUExecutionProvider"])


@dataclass(frozen=True, repr=False)
class NetworkSet:
    """Networks that were made to work together, by name, and the JSON of their contract."""

    members: Mapping[str, Network]
    contract_data: dict[str, Any]

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """From a folder of NAME.onnx files and a contract.json."""
        files = sorted(Path(folder).glob("*.onnx"))
        contract = json.loads(Path(folder, "contract.json").read_bytes())
        return cls({file.stem: Network(file.read_bytes()) for file in files}, contract)

    def __getitem__(self, name: str) -> Network:
        return self.members[name]

    @cached_property
    def contract(self) -> Contract:
        return Contract.from_data(self.contract_data)

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each network, and of the contract."""
        contract = hashlib.sha256(json.dumps(self.contract_data, sort_keys=True).encode())
        networks = {name: network.sha256 for name, network in self.members.items()}
        return networks | {"contract": contract.hexdigest()}

    def migrate_measures(
        self, measured_by: str, measures: Mapping[str, float]
    ) -> dict[str, float] | None:
        """A resting face's twelve measures, as this set's networks would have given them.

        `measured_by` is the `landmarks_hash` of the networks that did. A measure that cannot be
        converted is left out, and the answer is None if no conversion is known.
        """
        if measured_by == landmarks_hash(self.hashes):
            return dict(measures)
        if not (weights := self.contract.landmarks.migrations.get(measured_by)):
            return None
        return _converted(weights, [measures[name] for name in MEASURES])

    def migrate_action_units(self, given_by: str, units: Mapping[str, float]) -> dict[str, float]:
        """The same for its action units, from the expression network of the SHA-256 `given_by`.

        The answer is empty if no conversion is known.
        """
        weights = self.contract.expression.migrations.get(given_by, {})
        if weights.keys() != units.keys():
            return {}
        converted = _converted(weights, [units[name] for name in weights])
        return {name: min(max(strength, 0.0), 1.0) for name, strength in converted.items()}


def _converted(weights: Mapping[str, Sequence[float]], old: list[float]) -> dict[str, float]:
    return {name: round(float(np.dot(row, [*old, 1])), 4) for name, row in weights.items()}


def landmarks_hash(hashes: Mapping[str, str]) -> str:
    """What a set's landmarks depend on, from its networks' SHA-256s by name."""
    return "+".join(hashes[name] for name in ("landmarks", "parts") if name in hashes)


@cache
def bundled_networks() -> NetworkSet:
    return NetworkSet.load(FOLDER)
