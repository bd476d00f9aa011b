"""Find the faces of one image: the detector proposes, and the landmark network verifies."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mien.media.image import DecodedImage
from mien.vision.boxes import Box, contains, nms, same_face
from mien.vision.detections import Detections
from mien.vision.detector import propose
from mien.vision.geometry import Similarity, align
from mien.vision.landmarks import crop_around, refine
from mien.vision.networks import NetworkSet, bundled_networks
from mien.vision.parts import refine_parts
from mien.vision.verification import Verification

SMALLEST_FACE = 12  # pixels, of the box's longer side
# The face's share of a box that is said to hold one: the first guess, and the second.
BOX_SHARES = 0.9, 1.15
CROWD = 6  # faces, from which a second thread is worth waking


@dataclass(frozen=True)
class FaceDetector:
    """Gives `Detections` with landmarks and aligned crops.

    A call gives them whole. The other methods leave `refine_parts` to their callers, since that is
    much quicker for a batch of images.

    Attributes:
        min_face: the smallest face that is wanted, in pixels; by default the image decides.
        rough: a crop whose face is plain, and nearly fills it, is fitted only once.
        pool: a spare thread, which takes half of a tracked crowd.
    """

    networks: NetworkSet = field(default_factory=bundled_networks)
    min_face: float | None = None
    rough: bool = False
    pool: Executor | None = None

    def __call__(self, image: DecodedImage, is_crop: bool = False) -> Detections:
        """The faces of an image taken on its own."""
        return refine_parts(self.networks, [self.locate(image, is_crop)])[0]

    def locate(self, image: DecodedImage, is_crop: bool = False) -> Detections:
        """The same faces, before `refine_parts`. Having none must not be due to damage."""
        if not (faces := self._in_crop(image) if is_crop else self._in_photo(image)):
            image.check_integrity()
        return faces

    def in_boxes(self, image: DecodedImage, boxes: Sequence[Box]) -> Detections:
        """The face in each box that has one, with the box's index as its id."""
        contract, parts = self.networks.contract.landmarks, []
        others: list[Detections] = []
        for i, box in enumerate(boxes):
            face = self._filling(image, box, BOX_SHARES[0])
            if face.scores[0] < contract.plain_logit or not _best_within(face, box):
                others = others or [self._unaligned(self._in_photo(image))]
                face = Detections.concatenate(
                    [face, self._filling(image, box, BOX_SHARES[1]), *others]
                )
            if (face := _best_within(face, box)) and face.scores[0] >= contract.crop_logit:
                parts.append(replace(face, track_ids=np.array([i])))
        return self.aligned(image, Detections.concatenate(parts))

    def propose(
        self, image: DecodedImage, thorough: bool = False, quarter_turns: int = 0
    ) -> Detections:
        return propose(self.networks, image, self.min_face, thorough, quarter_turns)

    def confirm(
        self,
        image: DecodedImage,
        proposals: Detections,
        known: Sequence[Box] = (),
        thorough: bool = False,
    ) -> Detections:
        """The faces other than the `known`. An image that lies on its side is scanned again."""
        faces = self._verify(image, proposals, known)
        if not known and (quarter_turns := self._orientation(image, faces)):
            proposals = self.propose(image, thorough, quarter_turns)
            both = Detections.concatenate(
                [self._verify(image, proposals, (), quarter_turns), faces]
            )
            faces = both and both[nms(both.boxes.tolist(), both.outputs["evidence"].tolist())]
        return self.aligned(image, faces)

    def follow(
        self, image: DecodedImage, crops: Sequence[Similarity], known: Sequence[Box]
    ) -> Detections:
        """The faces in or near the crops that held them a frame before, other than the `known`."""
        contract = self.networks.contract.landmarks

        def refined(rows: list[int]) -> Detections:
            rejects = [contract.reject_logit] * len(rows)
            return refine(self.networks, image, [crops[i] for i in rows], rejects)

        faces = self._in_halves(refined, [*range(len(crops))])
        boxes, scores = faces.boxes.tolist(), faces.scores.tolist()
        kept = [
            i
            for i, box in enumerate(boxes)
            if scores[i] >= contract.track_logit
            and self._is_wanted(image, box)
            and not any(same_face(box, other) for other in known)
        ]
        best = nms([boxes[i] for i in kept], [scores[i] for i in kept])
        return self._in_halves(
            lambda rows: self.aligned(image, faces[rows]), [kept[i] for i in best]
        )

    def _in_halves(self, work: Callable[[list[int]], Detections], rows: list[int]) -> Detections:
        if not self.pool or len(rows) < CROWD:
            return work(rows)
        second = self.pool.submit(work, rows[len(rows) // 2 :])
        return Detections.concatenate([work(rows[: len(rows) // 2]), second.result()])

    def aligned(self, image: DecodedImage, faces: Detections) -> Detections:
        """The same faces, with the outputs that an accepted face has."""
        if faces:
            contract = self.networks.contract.expression
            crops = align(faces.landmarks, contract.scale, contract.lift)
            faces.outputs.setdefault("evidence", faces.scores)
            faces.outputs["alignment"] = np.array(crops)
            faces.outputs["aligned"] = np.array([image.crop(*c, contract.side) for c in crops])
        return faces

    @staticmethod
    def _unaligned(faces: Detections) -> Detections:
        return replace(faces, outputs={})

    def _in_photo(self, image: DecodedImage) -> Detections:
        """All the faces, numbered from the left."""
        faces = self.confirm(image, self.propose(image, thorough=True), thorough=True)
        lefts = [x - width / 2 for x, _, width, _ in faces.boxes.tolist()]
        faces = faces[sorted(range(len(faces)), key=lefts.__getitem__)]
        faces.track_ids = np.arange(len(faces))
        return faces

    def _in_crop(self, image: DecodedImage) -> Detections:
        """The face of an image that is said to be one, however tightly or loosely it is cropped."""
        contract, whole = self.networks.contract.landmarks, _whole(image)
        face = self._filling(image, whole, BOX_SHARES[0])
        if face.scores[0] < contract.further_evidence:
            looser = replace(self, min_face=max(min(image.size) / 6, 8))._in_photo(image)
            tighter = self._filling(image, whole, BOX_SHARES[1])
            tried = Detections.concatenate([face, tighter, self._unaligned(looser)])
            face = replace(tried[[int(tried.scores.argmax())]], track_ids=np.arange(1))
        found = face.scores[0] >= contract.crop_logit and contains(whole, *face.boxes[0, :2])
        return self.aligned(image, face if found else face[[]])

    def _filling(self, image: DecodedImage, box: Box, share: float) -> Detections:
        x, y, width, height = box
        crop = crop_around(self.networks, (x, y, share * width, share * height))
        return refine(self.networks, image, [crop], [-math.inf], self.rough)

    def _orientation(self, image: DecodedImage, faces: Detections) -> int:
        """By how many quarter turns clockwise the image seems to be rotated."""
        contract = self.networks.contract
        if not faces or faces.outputs["evidence"][0] < contract.landmarks.upright_evidence:
            # A quick scan from each other side, for large faces only.
            large, parts = max(min(image.size) / 4, contract.detector.smallest_face), [faces]
            for quarter_turns in (1, 2, 3):
                found = propose(self.networks, image, large, quarter_turns=quarter_turns)
                if found and found.scores[0] > 0:
                    parts.append(self._verify(image, found[[0]], (), quarter_turns))
            faces = Detections.concatenate(parts)
        return round(faces.angles[faces.outputs["evidence"].argmax(), 2] / 90) % 4 if faces else 0

    def _verify(
        self,
        image: DecodedImage,
        proposals: Detections,
        known: Sequence[Box],
        quarter_turns: int = 0,
    ) -> Detections:
        wanted = partial(self._is_wanted, image)
        return Verification(self.networks, image, proposals, known).faces(wanted, quarter_turns)

    def _is_wanted(self, image: DecodedImage, box: Box) -> bool:
        large_enough = max(box[2:]) >= (self.min_face or SMALLEST_FACE)
        return large_enough and contains(_whole(image), box[0], box[1])


def _whole(image: DecodedImage) -> Box:
    width, height = image.size
    return width / 2, height / 2, width, height


def _best_within(faces: Detections, box: Box) -> Detections:
    """The face with the highest score among those whose centre is in `box`, if there is one."""
    inside = [i for i, (x, y, *_) in enumerate(faces.boxes.tolist()) if contains(box, x, y)]
    return faces[sorted(inside, key=lambda i: -faces.scores[i])[:1]]
