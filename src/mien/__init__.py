"""Facial expressions in photos and videos: offline, on a plain CPU.

import mien

for face in mien.analyze("photo.jpg"):
    print(face.expression, face.confidence)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mien.analysis.analyzer import Analyzer, analyze, stream
    from mien.analysis.dataframes import to_dataframe
    from mien.analysis.results import Face, Frame
    from mien.analysis.tracker import Tracker
    from mien.errors import MienError
    from mien.jobs.api import RunResult, run
    from mien.jobs.calibration import calibrate
    from mien.jobs.many import analyze_many
    from mien.models.api import evaluate, train
    from mien.models.model import Model
    from mien.outputs.annotated_photo import draw
    from mien.progress import CancelledError, Progress
    from mien.study.api import episodes, summarize

__version__ = "0.5.0"
__all__ = [
    "Analyzer",
    "CancelledError",
    "Face",
    "Frame",
    "MienError",
    "Model",
    "Progress",
    "RunResult",
    "Tracker",
    "analyze",
    "analyze_many",
    "calibrate",
    "draw",
    "episodes",
    "evaluate",
    "run",
    "stream",
    "summarize",
    "to_dataframe",
    "train",
]

# Each name is imported when it is first used, so that `mien --help` loads no network runtime.
_HOMES = {
    "Analyzer": "analysis.analyzer",
    "analyze": "analysis.analyzer",
    "stream": "analysis.analyzer",
    "Tracker": "analysis.tracker",
    "to_dataframe": "analysis.dataframes",
    "draw": "outputs.annotated_photo",
    "Face": "analysis.results",
    "Frame": "analysis.results",
    "MienError": "errors",
    "Model": "models.model",
    "train": "models.api",
    "summarize": "study.api",
    "episodes": "study.api",
    "evaluate": "models.api",
    "analyze_many": "jobs.many",
    "calibrate": "jobs.calibration",
    "run": "jobs.api",
    "RunResult": "jobs.api",
    "Progress": "progress",
    "CancelledError": "progress",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mien' has no attribute {name!r}")
        return getattr(import_module(f"mien.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
