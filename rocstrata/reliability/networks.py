"""The two neural networks of Habas et al. Each is trained on features scaled to [−1, 1]."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from rocstrata.arrays import Bools, Floats, Ints

HIDDEN_UNITS = 3
CYCLES = 100
# The paper has none, but without it 100 cycles overfit a few hundred cases.
WEIGHT_DECAY = 0.003
_MOST_FACTORED = 200
_SIGMAS = np.geomspace(0.02, 5, 33)
_DISTANCES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Trained:
    predict: Callable[[Floats], Floats]
    tuning: str = ""  # what was chosen inside the training fold


def train_bpnn(points: Floats, truth: Bools, rng: np.random.Generator) -> Trained:
    """Three hidden sigmoid units, by Levenberg-Marquardt from a Nguyen-Widrow start."""
    from scipy.optimize import least_squares

    inputs, penalty = _with_bias(points), np.sqrt(WEIGHT_DECAY)

    def layers(weights: Floats) -> tuple[Floats, Floats]:
        """The weights into the hidden units, and from those and a bias into the output."""
        split = len(weights) - (HIDDEN_UNITS + 1)
        return weights[:split].reshape(-1, HIDDEN_UNITS), weights[split:]

    def forward(weights: Floats, rows: Floats) -> tuple[Floats, Floats]:
        to_hidden, to_output = layers(weights)
        hidden = _with_bias(expit(rows @ to_hidden))
        return hidden, expit(hidden @ to_output)

    def residuals(weights: Floats) -> Floats:
        return np.concatenate([forward(weights, inputs)[1] - truth, penalty * weights])

    def jacobian(weights: Floats) -> Floats:
        hidden, output = forward(weights, inputs)
        _, to_output = layers(weights)
        # Backpropagation: the output's derivative by each unit's input, and then by each weight.
        output_delta = (output * (1 - output))[:, None]
        hidden_delta = output_delta * (hidden * (1 - hidden) * to_output)[:, :-1]
        by_hidden = (inputs[:, :, None] * hidden_delta[:, None, :]).reshape(len(inputs), -1)
        of_errors = np.hstack([by_hidden, output_delta * hidden])
        return np.vstack([of_errors, penalty * np.eye(len(weights))])

    start = _nguyen_widrow(points.shape[1], rng)
    # MINPACK factors the Jacobian in every cycle, which takes minutes with hundreds of features.
    # The same damped steps can be solved for iteratively.
    solver: dict[str, Any] = {"method": "lm"}
    if len(start) > _MOST_FACTORED:
        solver = {"method": "trf", "tr_solver": "lsmr", "tr_options": {"maxiter": 30}}
    weights = least_squares(residuals, start, jacobian, x_scale=1, max_nfev=CYCLES, **solver).x
    return Trained(lambda new: forward(weights, _with_bias(new))[1])


def _with_bias(values: Floats) -> Floats:
    return np.column_stack([values, np.ones(len(values))])


def _nguyen_widrow(features: int, rng: np.random.Generator) -> Floats:
    """Spread the units' active regions over the inputs. A sigmoid's is twice as wide as tanh's."""
    length = 2 * 0.7 * HIDDEN_UNITS ** (1 / features)
    directions = rng.uniform(-1, 1, (features, HIDDEN_UNITS))
    weights = length * directions / np.linalg.norm(directions, axis=0)
    biases = length * np.linspace(-1, 1, HIDDEN_UNITS) * np.sign(weights[0])
    return np.concatenate([weights.ravel(), biases, rng.uniform(-0.5, 0.5, HIDDEN_UNITS + 1)])


def train_grnn(points: Floats, truth: Bools, patients: Ints, sigma: float | None) -> Trained:
    """Equation 3. Without a σ, take the one with the least error when each patient is left out."""
    tuning = ""
    if sigma is None:
        outputs = _kernel_means(points, points, truth, _SIGMAS.tolist(), patients)
        sigma = float(_SIGMAS[np.square(outputs - truth).sum(axis=1).argmin()])
        tuning = f"σ = {sigma:.3g}"
    chosen = [sigma]
    return Trained(lambda new: _kernel_means(new, points, truth, chosen)[0], tuning)


def _kernel_means(
    queries: Floats,
    points: Floats,
    truth: Bools,
    sigmas: Sequence[float],
    patients: Ints | None = None,
) -> Floats:
    from scipy.spatial.distance import cdist

    outputs = np.empty((len(sigmas), len(queries)))
    step = max(_DISTANCES_AT_ONCE // len(points), 1)
    for start in range(0, len(queries), step):
        rows = slice(start, start + step)
        squares = cdist(queries[rows], points, "sqeuclidean")
        if patients is not None:
            squares[patients[rows, None] == patients] = np.inf
        # Measured from the nearest case, the weights cannot all underflow.
        squares -= squares.min(axis=1, keepdims=True)
        for output, sigma in zip(outputs, sigmas, strict=True):
            weights = np.exp(squares / (-2 * sigma**2))
            output[rows] = np.minimum(weights @ truth / weights.sum(axis=1), 1)
    return outputs
