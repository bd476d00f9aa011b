"""Train the expression network.

It takes the aligned 64 x 64 crop and gives the classes, action units, gaze and covering.
"""

import torch
from torch import Tensor
from torch.nn import functional

from training import sources
from training.atlas import placed
from training.device import offsets
from training.expression_data import Views, answers, losses
from training.loop import option_parser, shaped, train
from training.networks import SIDE, UNITS, VOTED, Expression

WIDTHS = 16, -32, 32, -64, 64, 64, -128, 128, 128, -192


def with_twins(pixels: Tensor) -> Tensor:
    """The crops, then every eighth one again, placed as differently as two fits of one face."""
    count = len(pixels[::8])
    places = placed(offsets(0.008, count), offsets(0.013, count).exp(), SIDE)
    at = 2 * torch.view_as_real(places)
    twins = functional.grid_sample(pixels[::8], at, "bicubic", "border", align_corners=False)
    return torch.cat([pixels, twins])


def unsteadiness(outputs: Tensor, twins: Tensor) -> Tensor:
    """The symmetric divergence of twins' answers, so that a followed face reads as a found one."""
    divergence = (answers(outputs) - answers(twins)) * (outputs - twins)
    return divergence[:, VOTED].sum(1).mean() + divergence[:, UNITS.start :].mean()


def main() -> None:
    options = option_parser(__doc__, WIDTHS, steps=20_000, batch=128).parse_args()
    drawn = Views(*sources.load(options.limit))

    def batch() -> tuple[Tensor, Tensor]:
        pixels, targets = drawn.draw(options.batch)
        return with_twins(pixels), targets

    def terms(outputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
        outputs, twins = outputs.flatten(1).split(len(targets))
        return losses(outputs, targets) | {"twins": unsteadiness(outputs[::8], twins)}

    train(shaped("expression", Expression, options), batch, terms, options)


if __name__ == "__main__":
    main()
