"""Decide which of the detector's proposals are faces, by the landmark network and some priors."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mien.media.image import DecodedImage
from mien.vision.boxes import Box, nms, same_face
from mien.vision.detections import Detections
from mien.vision.landmarks import crops_around, fit, screen_and_refine
from mien.vision.networks import NetworkSet

TYPICAL_PLACES = 400  # a 1024 x 768 photo's area over that of a 40 x 50 face


class Test(NamedTuple):
    """What one proposal must pass, given the faces accepted before it.

    Attributes:
        proposal: its index.
        prior: the logit of what is known before the landmark network looks.
        needed: the evidence that a face needs: its score plus the priors.
        reject: a fit that scores under this cannot reach that, and is not refined.
    """

    proposal: int
    prior: float
    needed: float
    reject: float


class Verification:
    """One image's proposals, taken best first, since each face makes others like it more likely.

    `known` are the boxes of faces that need no finding, as they are being tracked.
    """

    def __init__(
        self, networks: NetworkSet, image: DecodedImage, proposals: Detections, known: Sequence[Box]
    ) -> None:
        self._networks, self._contract, self._image = networks, networks.contract.landmarks, image
        self._scores, self._proposed = proposals.scores.tolist(), proposals.boxes.tolist()
        self._crops = crops_around(networks, proposals)
        self._known, self._boxes = len(known), [*known]  # and then those accepted
        self._fits: dict[Test, tuple[Detections, int]] = {}  # a batch, and the row in it

    def faces(self, is_wanted: Callable[[Box], bool], quarter_turns: int) -> Detections:
        """The new faces, with the most evidence first. `quarter_turns` is the image's rotation."""
        evidence, faces = [math.inf] * self._known, list[Detections]()
        for test in filter(None, map(self._test, range(len(self._crops)))):
            if not self._boxes and self._fails_preview(test):
                continue
            batch, row = self._fit(test)
            score, box = float(batch.scores[row]), batch.boxes[row].tolist()
            total = score + test.prior + _roll_prior(batch.angles[row, 2] - 90 * quarter_turns)
            if total >= test.needed and score > self._contract.reject_logit and is_wanted(box):
                faces.append(batch[[row]])
                faces[-1].outputs["evidence"] = np.array([total])
                self._boxes.append(box)
                evidence.append(total)
        best = (i - self._known for i in nms(self._boxes, evidence))
        return Detections.concatenate([faces[i] for i in best if i >= 0])

    def _test(self, proposal: int) -> Test | None:
        """None if it repeats a face, or is too unlikely to look at."""
        contract, box, boxes = self._contract, self._proposed[proposal], self._boxes
        prior = contract.detector_weight * self._scores[proposal] + _size_prior(self._image, box)
        if any(0.5 < box[3] / other[3] < 2 for other in boxes[self._known :]):
            prior += contract.neighbour_bonus
        if prior < contract.lowest_prior or any(same_face(box, other) for other in boxes):
            return None
        needed = contract.further_evidence if boxes else contract.first_evidence
        reject = max(contract.reject_logit, needed - prior - contract.refine_gain)
        return Test(proposal, prior, needed, reject)

    def _fit(self, test: Test) -> tuple[Detections, int]:
        """Once there is a face, later tests seldom change, so their fits are made in one batch."""
        if test not in self._fits:
            tests = [test]
            if self._boxes and test.proposal in self._apart:
                later = map(self._test, (i for i in self._apart if i > test.proposal))
                tests += [each for each in later if each and each not in self._fits]
            crops = [self._crops[each.proposal] for each in tests]
            rejects = [each.reject for each in tests]
            batch = screen_and_refine(self._networks, self._image, crops, rejects)
            self._fits |= {each: (batch, row) for row, each in enumerate(tests)}
        return self._fits[test]

    @cached_property
    def _apart(self) -> list[int]:
        """The proposals that overlap no better one."""
        return nms(self._proposed, self._scores)

    def _fails_preview(self, test: Test) -> bool:
        """Whether a weak proposal is rejected without the second, finer decoding of a JPEG."""
        crop = self._crops[test.proposal]
        if self._scores[test.proposal] >= 0:
            return False
        preview = self._image.preview(crop.axis, self._contract.side)
        if preview is None:
            return False
        return bool(fit(self._networks, preview, [crop], quick=True).scores[0] < test.reject)


def _roll_prior(degrees: float) -> float:
    """Few faces lean far: a logit of -1 at 40 degrees, and at least -2."""
    return -min(4.3 * (1 - math.cos(math.radians(degrees))), 2)


def _size_prior(image: DecodedImage, box: Box) -> float:
    """A logit against a tiny face in a huge image, which has more places to be fooled in."""
    places = image.size[0] * image.size[1] / (box[2] * box[3])
    return -max(0, math.log(places / TYPICAL_PLACES))
