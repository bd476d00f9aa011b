import numpy as np
import pytest

from mien.methods.backprop import Lesson, SigmoidNetwork, back_propagate, binary_codes, train

RNG = np.random.default_rng(0)
XOR = Lesson(np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]), np.array([0, 1, 1, 0]), 6)


def test_a_step_follows_the_finite_difference_gradient():
    first, second = RNG.normal(size=(16, 10)), RNG.normal(size=(11, 2))
    inputs, target = RNG.normal(size=15), np.array([1.0, 0])

    def error():
        hidden = 1 / (1 + np.exp(-np.append(inputs, 1) @ first))
        return np.square(1 / (1 + np.exp(-np.append(hidden, 1) @ second)) - target).sum() / 2

    moved = first[None].copy(), second[None].copy()
    rows = np.ones(10), np.append(inputs, 1), target, np.full(2, 0.3)
    back_propagate(*moved, *(row[None, None] for row in rows))
    for layer, (after,) in zip((first, second), moved, strict=True):
        for place in np.ndindex(layer.shape):
            before, layer[place] = error(), layer[place] + 1e-7
            slope = (error() - before) / 1e-7
            layer[place] -= 1e-7
            assert after[place] - layer[place] == pytest.approx(-0.3 * slope, abs=1e-6)


def test_four_classes_of_fifteen_inputs_give_the_papers_network():
    ((network, _),) = train([Lesson(RNG.normal(size=(8, 15)), np.arange(8) % 4, 10)], 0.3, 0, 1, 0)
    assert (network.first.shape, network.second.shape) == ((16, 10), (11, 2))
    assert network.codes.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_an_output_that_is_no_class_decodes_to_the_nearest_that_is():
    outputs = np.array([0.9, 0.6])  # nearest to 11, which three classes do not use
    biases = np.vstack([np.zeros(2), np.log(outputs / (1 - outputs))])
    assert SigmoidNetwork(np.zeros((2, 1)), biases, binary_codes(3))(np.ones((1, 1))).argmax() == 2


def test_training_stops_at_the_first_epoch_below_epsilon():
    ((network, errors),) = train([XOR], 1, 0.01, 5000, 0)
    assert errors[-1] < 0.01 <= errors[:-1].min()
    assert network(XOR.inputs).argmax(1).tolist() == [0, 1, 1, 0]


def test_contradictory_examples_run_to_the_cap():
    ((_, errors),) = train([Lesson(np.ones((2, 3)), np.array([0, 1]), 4)], 0.3, 0.1, 50, 0)
    assert len(errors) == 50
    assert errors.min() > 0.2


def test_networks_trained_together_end_as_they_would_alone():
    lessons = [XOR, Lesson(RNG.normal(size=(9, 5)), np.arange(9) % 5, 3)]
    for lesson, together in zip(lessons, train(lessons, 1, 0.3, 400, 7), strict=True):
        (alone,) = train([lesson], 1, 0.3, 400, 7)
        np.testing.assert_allclose(together.errors, alone.errors)
        np.testing.assert_allclose(together.network(lesson.inputs), alone.network(lesson.inputs))
