#!/usr/bin/env python3
"""A plane wave meets a soft obstacle in the plane. This draws the field around it.

The scattered wave is that of sources of density s on the boundary, where the two waves cancel:

    integral of (i / 4) H0(k |x - y|) s(y) dy = -exp(i k x1)    for x on the boundary.

With s constant on each element and the equation enforced at their midpoints, that is a dense
complex system. A circle, whose density is a known series, checks the method before the kite.
"""

import argparse
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import hankel1, j0, y0

import lusolve

Array = np.ndarray[Any, Any]  # points of the plane are complex numbers

K = 9.0  # the wave number; no resonance of the circle's inside is near


def green(distance: Array) -> Array:
    return np.asarray(0.25j * (j0(K * distance) + 1j * y0(K * distance)))


def incident(points: Array) -> Array:
    return np.asarray(np.exp(1j * K * points.real))


class Boundary:
    def __init__(self, corners: Array) -> None:
        self.corners = corners
        self.midpoints = (corners + np.roll(corners, -1)) / 2
        self.lengths = np.abs(np.roll(corners, -1) - corners)

    def influence(self, points: Array) -> Array:
        """The field at each point of a unit density on each element. Over an element's own length,
        the mean of the logarithm is its value at 1 / 2e of that."""
        distances = np.abs(points[:, None] - self.midpoints)
        return np.asarray(green(np.maximum(distances, self.lengths / (2 * np.e))) * self.lengths)

    def density(self) -> Array:
        A = self.influence(self.midpoints)
        return np.asarray(lusolve.solve(A, -incident(self.midpoints), report=print))


def error_on_a_circle(angles: Array) -> float:
    circle = Boundary(np.exp(1j * angles))
    orders = np.arange(-40, 41)
    waves = np.exp(1j * np.outer(np.angle(circle.midpoints), orders))
    exact = waves @ (2j / np.pi * 1j**orders / hankel1(orders, K))
    return float(np.linalg.norm(circle.density() - exact) / np.linalg.norm(exact))


def draw(boundary: Boundary, pixels: int, path: str) -> None:
    density = boundary.density()
    axis = np.linspace(-4, 4, pixels)
    rows = (axis + 1j * height for height in axis)
    field = np.array([incident(row) + boundary.influence(row) @ density for row in rows])
    plt.imshow(field.real, extent=(-4, 4, -4, 4), origin="lower", cmap="RdBu", vmin=-2, vmax=2)
    plt.colorbar(label="total field")
    plt.fill(boundary.corners.real, boundary.corners.imag, "dimgray")
    plt.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws a scattered wave in scattering.png")
    parser.add_argument("--elements", type=int, default=2000)
    parser.add_argument("--pixels", type=int, default=200)
    arguments = parser.parse_args()
    t = np.linspace(0, 2 * np.pi, arguments.elements, endpoint=False)
    print(f"On a circle the density is within {100 * error_on_a_circle(t):.2g}% of the series")
    kite = Boundary(np.cos(t) + 0.65 * (np.cos(2 * t) - 1) + 1.5j * np.sin(t))
    draw(kite, arguments.pixels, "scattering.png")


if __name__ == "__main__":
    main()
