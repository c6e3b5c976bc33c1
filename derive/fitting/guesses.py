"""Seeded guesses at the parameters, of the sizes that the data suggests whatever its units."""

import numpy as np

from derive.kernels.summed import Summed
from numeric.collapse import triangular, whiten
from numeric.data import Array


def _log_uniform(generator: np.random.Generator, low: float, high: float, count: int) -> Array:
    return np.exp(generator.uniform(np.log(low), np.log(high), count))


def _fineness(generator: np.random.Generator, m: int, count: int) -> Array:
    """How many times a curve's width goes into the data's: a few, or as many as m examples can show."""
    few = _log_uniform(generator, 0.1, 50, count)
    many = generator.uniform(1, np.pi * m, count)
    return np.where(generator.random(count) < 0.6, few, many)


def _numbers(objective: Summed, generator: np.random.Generator, count: int) -> Array:
    """Each is a plain number, a place in a column, a width in it or a rate over it, or a square of those."""
    table = np.array(objective.columns(slice(None)))
    shares = np.r_[np.full(len(table) - 1, 4 / max(1, len(table) - 1)), 1]  # y's scale is needed less.
    column = generator.choice(len(table), count, p=shares / shares.sum())
    oddness = np.abs(table[-1] - np.median(table[-1]))  # A peak or a step is where y stands out.
    chances = 1 + oddness / (oddness.mean() or 1)
    value = table[column, generator.choice(objective.data.m, count, p=chances / chances.sum())]
    width = np.ptp(table, axis=1)[column] / _fineness(generator, objective.data.m, count)
    sign = generator.choice([1, -1], count, p=[0.7, 0.3])
    kinds = [
        (3, sign * _log_uniform(generator, 0.2, 5, count)),
        (3, value + 0.01 * sign * width),
        (3, sign * width),
        (4, sign / width),
        (1, sign * width**2),
        (1, sign / width**2),
        (1, sign * np.abs(value) ** generator.uniform(-2, 4, count)),
    ]
    weights, numbers = np.array([weight for weight, _ in kinds]), np.array([values for _, values in kinds])
    picked = numbers[generator.choice(len(kinds), count, p=weights / weights.sum()), np.arange(count)]
    return np.where(np.isfinite(picked), picked, numbers[0])


def _coefficients(features: Array, generator: np.random.Generator, count: int) -> Array:
    """For an index such as wx + b: values that make it small at some example, and vary over the rest."""
    m = features.shape[1]
    basis, strength = whiten(triangular(features.T / m**0.5))
    basis = basis[:, strength > 0]
    scaled = basis.T @ features
    constant = scaled.mean(axis=1)  # The combination that comes closest to 1 in every example.
    slopes = generator.normal(size=(count, len(scaled)))
    slopes -= np.outer((slopes * scaled.T[generator.integers(m, size=count)]).sum(axis=1), constant)
    spans = np.ptp(slopes @ scaled, axis=1)
    slopes *= (_fineness(generator, m, count) / np.where(spans > 0, spans, 1))[:, None]
    return (slopes + np.outer(generator.normal(size=count), constant)) @ basis.T


@np.errstate(all="ignore")
def guesses(objective: Summed, count: int, seed: int = 0) -> Array:
    """`count` points, a row each. `objective` should be a sample of the data."""
    generator = np.random.default_rng(seed)
    if objective.spec.is_plain:  # No data suggests a size, and a lecture's numbers are near 1.
        shape = count, len(objective.names)
        return generator.normal(size=shape) * _log_uniform(generator, 0.3, 30, count)[:, None]
    points = _numbers(objective, generator, count * len(objective.names)).reshape(count, -1)
    for places, features in zip(objective.code.places, objective.index_features, strict=True):
        if len(places) > 1 and features.any():
            rows = np.flatnonzero(generator.random(count) < 0.8)  # The rest suit k + cx in a denominator.
            points[rows[:, None], places] = _coefficients(features, generator, len(rows))
    return points
