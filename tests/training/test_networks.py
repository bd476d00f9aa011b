"""The training code's pieces that need no data. They are skipped without the `training` extra."""

import importlib

import numpy as np
import pytest

torch = pytest.importorskip("torch")
for module in ("cv2", "onnx", "numba"):
    pytest.importorskip(module)

from mien.vision.networks import Network, bundled_networks  # noqa: E402
from training import detector, export, landmarks, networks, parts  # noqa: E402
from training.atlas import Atlas, placed  # noqa: E402
from training.device import tensor  # noqa: E402
from training.quantise import quantise  # noqa: E402


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("detector", networks.Detector),
        ("landmarks", networks.Landmarks),
        ("parts", parts.Parts),
        ("expression", networks.Expression),
        ("appearance", networks.Appearance),
    ],
)
def test_each_recipe_can_begin_from_its_checkpoint(name, kind):
    recipe = importlib.import_module(f"training.{name}")
    assert kind.load(name).widths.tolist() == list(recipe.WIDTHS)


def test_the_screening_network_is_as_its_recipe_and_the_contract_say():
    assert networks.Screening.load("screening").widths.tolist() == list(landmarks.SCREENING_WIDTHS)
    assert networks.Screening.side == bundled_networks().contract.screening.side


def test_the_atlas_gives_back_an_image_that_is_sampled_at_its_own_pixels():
    images = np.random.default_rng(0).integers(0, 256, (2, 16, 16), np.uint8)
    atlas = Atlas([np.zeros((1, 24, 40), np.uint8), images])
    places = placed(tensor([8 + 8j]), tensor([16 + 0j]), 16)
    (crop,) = atlas.sample(tensor([2]), places, tensor([1.0]))
    np.testing.assert_allclose(255 * crop.cpu(), images[1], atol=0.6)


def test_the_detector_s_cells_point_to_their_face():
    centre, size = 11 - 20j, 24 + 30j
    (targets,) = detector.cell_targets(*(tensor([[v]]) for v in (centre, size, 0.0, True)))
    face = targets[0] > 0
    pointed = detector.CELLS + torch.complex(targets[3], targets[4]) * (24 * 30) ** 0.5
    assert face.any()
    assert not targets[1][face].any()
    np.testing.assert_allclose(pointed[face].cpu(), centre, atol=0.01)


def test_an_exported_network_answers_as_its_checkpoint_whatever_the_batch(tmp_path):
    network = export.ShippedExpression(networks.Expression.load("expression")).eval()
    coarse = torch.rand(12, 1, 8, 8, generator=torch.Generator().manual_seed(0))
    crops = (255 * torch.nn.functional.interpolate(coarse, 64, mode="bilinear")).byte()
    quantise(network, [crops.numpy()], tmp_path / "expression.onnx", network.OUTPUTS)
    exported, pixels = Network((tmp_path / "expression.onnx").read_bytes()), crops[:, 0].numpy()
    (together,) = exported.rows(pixels, ["action_units"])
    (alone,) = exported.rows(pixels[5:6], ["action_units"])
    np.testing.assert_array_equal(together[5:6], alone)
    assert abs(together - network(crops)[1].detach().numpy()).mean() < 0.15


def test_the_exported_units_are_those_that_the_contract_names():
    named = bundled_networks().contract.expression.heads["action_units"]
    assert named == [f"AU{number:02}" for number in export.UNIT_BIASES]
