"""What must be known to use a set of networks: input sizes, output layouts and thresholds.

It is data, `contract.json`, which lies beside the ONNX files and travels in a model's file. So new
networks need no new code, and a stored model keeps the values that its own networks need.
Every score and threshold here is a logit, unless it says otherwise.
"""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class DetectorContract:
    """The detector takes a grey image and gives, for each cell, a score, a box and a roll.

    Attributes:
        size_multiple: its input is padded to a multiple of this many pixels each way.
        stride: the side of a cell, in input pixels.
        anchor: the side of a box whose predicted log size is 0, in input pixels.
        smallest_face: the smallest face that it finds reliably, in input pixels.
        proposal_logit: the lowest score of a proposal.
        hint_logit: the score of a proposal that earns a photo a finer scan.
        sure_logit: the score of a proposal whose size may end the scan early.
        sampled: its images are shrunk by `image.sample`, which is much quicker than a filter.
    """

    size_multiple: int
    stride: int
    anchor: float
    smallest_face: int
    proposal_logit: float
    hint_logit: float
    sure_logit: float
    sampled: bool = False


@dataclass(frozen=True, kw_only=True)
class LandmarkContract:
    """The landmark network takes a square crop and gives one row, `values`.

    Attributes:
        side: of its input, in pixels.
        margin: the crop's side over the geometric mean of the face box's sides.
        gain: its positions are in crop sides, times this.
        layout: where each part of `values` begins: `score`, `centre` (x, y), `log_size` (width,
            height), `angles` (yaw and pitch in radians) and `points` (68 pairs).
        reject_logit: a crop that scores under this is not refined.
        refine_gain: what refining may add to the first pass's score.
        plain_logit: the score of a face that is plain enough for a rough fit.
        crop_logit: the lowest score of a face that the user says is there.
        track_logit: the lowest score of a face that is being tracked.
        detector_weight: evidence is the score, plus this times the detector's, plus the priors.
        neighbour_bonus: the prior for a face beside another of about its size.
        lowest_prior: a proposal that brings less to the evidence is not looked at.
        first_evidence, further_evidence: what an image's first face needs, and the others.
        track_evidence: what a new track needs, since a video gives false alarms many chances.
        upright_evidence: that of a face which settles which way up the image is.
        migrations: by an earlier set's `landmarks_hash`, and then by measure, how to convert
            its measures to this set's: twelve weights and an intercept.
    """

    side: int
    margin: float
    gain: float
    layout: dict[str, int]
    reject_logit: float
    refine_gain: float
    plain_logit: float
    crop_logit: float
    track_logit: float
    detector_weight: float
    neighbour_bonus: float
    lowest_prior: float
    first_evidence: float
    further_evidence: float
    track_evidence: float
    upright_evidence: float
    migrations: dict[str, dict[str, list[float]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ScreeningContract:
    """The network `screening` is a small landmark network, which looks at each proposal first.

    Attributes:
        side: of its input, in pixels. All else is as the landmark network's.
    """

    side: int


@dataclass(frozen=True, kw_only=True)
class ExpressionContract:
    """The expression network takes an aligned crop, and gives `logits`, `embedding` and `heads`.

    Attributes:
        side: of its input, in pixels.
        scale, lift: the alignment; see `geometry.align`.
        blurred: the sharpness under which an aligned crop is flagged; see `quality.sharpness`.
        heads: its further outputs, each with the names of its values.
        migrations: by an earlier expression network's SHA-256, and then by action unit, how to
            convert a resting face's strengths to this one's: a weight for each, and an intercept.
    """

    side: int
    scale: float
    lift: float
    blurred: float
    heads: dict[str, list[str]] = field(default_factory=dict)
    migrations: dict[str, dict[str, list[float]]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class PartsContract:
    """The network `parts` refines landmarks from patches of the aligned crop; see `parts.py`.

    Attributes:
        patch: a patch's side, in pixels of that crop.
        unit: its `values` are positions from a patch's centre, in so many of those pixels.
        yaws: up to the first, in degrees, its points are taken whole; from the second, not at all.
        still_change, still_seconds: a tracked face is not fitted again while it has changed by less
            than the first, for up to the second; see `keyframes.py`.
    """

    patch: int
    unit: float
    yaws: list[float]
    still_change: float
    still_seconds: float


@dataclass(frozen=True, kw_only=True)
class AppearanceContract:
    """An output, `appearance`, whose cosine similarity tells people apart within one recording.

    Attributes:
        network: the name of the network that gives it, from aligned crops.
        same_person: the lowest similarity of two crops of one person.
        same_track: the same for a face that is where a track was in the frame before.
        same_after_cut: the same for a track that a cut to someone else has hidden.
        same_mean: the same for the means of several crops.
    """

    network: str
    same_person: float
    same_track: float
    same_after_cut: float
    same_mean: float


@dataclass(frozen=True, kw_only=True)
class SpeechContract:
    """When the landmarks' lips count as speaking; see `speech.py`.

    Attributes:
        stroke: the least opening or closing that counts, in sides of the aligned crop.
        noise: what is added to that, in pixels, since a small face's points tremble.
        syllable: the most seconds from one stroke of speech to the next.
        window: for how many seconds such a pair of strokes counts.
    """

    stroke: float
    noise: float
    syllable: float
    window: float


@dataclass(frozen=True)
class Contract:
    detector: DetectorContract
    landmarks: LandmarkContract
    expression: ExpressionContract
    parts: PartsContract | None
    appearance: AppearanceContract | None
    speech: SpeechContract | None
    screening: ScreeningContract | None

    @property
    def networks(self) -> set[str]:
        """The names of the networks that are run whatever the classifier."""
        needed = {"detector", "landmarks", *["expression"] * bool(self.expression.heads)}
        needed |= {name for name in ("parts", "screening") if getattr(self, name)}
        return needed | {self.appearance.network} if self.appearance else needed

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        return cls(
            DetectorContract(**data["detector"]),
            LandmarkContract(**data["landmarks"]),
            ExpressionContract(**data["expression"]),
            PartsContract(**data["parts"]) if "parts" in data else None,
            AppearanceContract(**data["appearance"]) if "appearance" in data else None,
            SpeechContract(**data["speech"]) if "speech" in data else None,
            ScreeningContract(**data["screening"]) if "screening" in data else None,
        )
