"""Facial expressions in photos and videos: offline, on a plain CPU.

import mien

for face in mien.analyze("photo.jpg"):
    print(face.expression, face.confidence)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mien.errors import MienError
    from mien.learning.api import evaluate, train
    from mien.models.model import Model
    from mien.pipeline import Analyzer, analyze, stream
    from mien.results import Face, Frame
    from mien.study.api import episodes, summarize

__version__ = "0.3.0"
__all__ = [
    "Analyzer",
    "Face",
    "Frame",
    "MienError",
    "Model",
    "analyze",
    "episodes",
    "evaluate",
    "stream",
    "summarize",
    "train",
]

# Each name is imported when it is first used, so that `mien --help` loads no network runtime.
_HOMES = {
    "Analyzer": "pipeline",
    "analyze": "pipeline",
    "stream": "pipeline",
    "Face": "results",
    "Frame": "results",
    "MienError": "errors",
    "Model": "models.model",
    "train": "learning.api",
    "summarize": "study.api",
    "episodes": "study.api",
    "evaluate": "learning.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mien' has no attribute {name!r}")
        return getattr(import_module(f"mien.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
