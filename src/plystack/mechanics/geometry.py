"""A periodic cell of equal, flat-ended fibres along axis 1, placed at random. Lengths across it are in diameters."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from plystack.errors import PlystackError

FIBRE_SECTIONS = 16  # voxels along a fibre, whatever its aspect ratio
CELL_SECTIONS = 40
LEAST_SPACING = 1.05  # between the axes of two fibres that lie side by side
FEWEST_FIBRES = 4
_TRIES = 300
_MOST_SWEEPS = 20_000
_SAMPLES = 8  # along each side of a voxel, for its fibre fraction


@dataclass(frozen=True)
class Packing:
    width: float
    centres: NDArray  # (fibres, 2)
    starts: NDArray  # the first section of each fibre


@dataclass(frozen=True)
class Voxels:
    fraction: NDArray  # of fibre, indexed by axes 1, 2 and 3
    normal: NDArray  # (2, *shape): the interface's unit normal along axes 2 and 3, read only where a voxel is cut
    edges: tuple[float, float, float]


def pack(volume_fraction: float, width: float, seed: int) -> Packing:
    """Fibres in a cell of about this width; the exact width meets the volume fraction.

    They are placed one by one (random sequential adsorption). That jams near a volume fraction of 0.4, so a fibre that
    finds no free place takes the roomiest, and overlaps are then pushed apart. With one seed, a fuller cell mostly
    holds an emptier one's fibres: materials then share their sampling error, and differences between them are smooth.
    """
    area_per_fibre = np.pi / 4 * FIBRE_SECTIONS / CELL_SECTIONS / volume_fraction
    count = max(FEWEST_FIBRES, round(width**2 / area_per_fibre))
    width = float(np.sqrt(count * area_per_fibre))
    # Ends are spread evenly, by the golden ratio. Left to chance, a small cell has weak sections and too low an E11.
    starts = (np.arange(count) * (np.sqrt(5) - 1) / 2 % 1 * CELL_SECTIONS).astype(np.int64)
    apart = np.abs(starts[:, None] - starts)
    side_by_side = np.minimum(apart, CELL_SECTIONS - apart) <= FIBRE_SECTIONS  # ends stay a voxel apart
    centres = _adsorb(width * np.random.default_rng(seed).random((count, _TRIES, 2)), side_by_side, width)
    if not _push_apart(centres, side_by_side, width):
        raise PlystackError(
            f"{count} fibres do not fit at a volume fraction of {volume_fraction:g}. Try another seed or a wider cell."
        )
    return Packing(width, centres % width, starts)


def voxelise(packing: Packing, aspect: float, across: int) -> Voxels:
    """The cell on a grid of `across` voxels a side. Fibres end on voxel faces."""
    edge = packing.width / across
    shape = (CELL_SECTIONS, across, across)
    fraction, largest, normal = np.zeros(shape), np.zeros(shape), np.zeros((2, *shape))
    normal[0] = 1
    samples = ((np.arange(_SAMPLES) + 0.5) / _SAMPLES - 0.5) * edge
    for centre, start in zip(packing.centres, packing.starts, strict=True):
        rows, columns = (np.arange((c - 0.5) // edge, (c + 0.5) // edge + 1, dtype=int) for c in centre)
        y, z = (rows + 0.5) * edge - centre[0], (columns + 0.5) * edge - centre[1]
        radii = np.hypot((y[:, None] + samples)[:, None, :, None], (z[:, None] + samples)[:, None, :])
        share = np.clip((0.5 - radii) * _SAMPLES / edge + 0.5, 0, 1).mean(axis=(2, 3))
        angle = np.arctan2(z, y[:, None])
        at = np.ix_((start + np.arange(FIBRE_SECTIONS)) % CELL_SECTIONS, rows % across, columns % across)
        larger = share > largest[at]  # a voxel that two fibres share takes its normal from the larger part
        for component, value in zip(normal, (np.cos(angle), np.sin(angle)), strict=True):
            component[at] = np.where(larger, value, component[at])
        largest[at] = np.maximum(largest[at], share)
        fraction[at] += share
    return Voxels(np.minimum(fraction, 1), normal, (aspect / FIBRE_SECTIONS, edge, edge))


@njit(cache=True)
def _offset(first: NDArray, second: NDArray, width: float) -> tuple[float, float]:
    """From the nearest periodic image of `second` to `first`."""
    y, z = first[0] - second[0], first[1] - second[1]
    return y - width * np.rint(y / width), z - width * np.rint(z / width)


@njit(cache=True)
def _adsorb(candidates: NDArray, side_by_side: NDArray, width: float) -> NDArray:
    centres = np.empty((len(candidates), 2))
    for fibre in range(len(candidates)):
        most_room = -1.0
        for candidate in candidates[fibre]:
            room = np.inf
            for other in range(fibre):
                if side_by_side[fibre, other]:
                    y, z = _offset(candidate, centres[other], width)
                    room = min(room, y * y + z * z)
            if room > most_room:
                most_room, centres[fibre, 0], centres[fibre, 1] = room, candidate[0], candidate[1]
            if room >= LEAST_SPACING**2:
                break
    return centres


@njit(cache=True)
def _push_apart(centres: NDArray, side_by_side: NDArray, width: float) -> bool:
    for _ in range(_MOST_SWEEPS):
        moved = False
        for fibre in range(len(centres)):
            for other in range(fibre):
                if not side_by_side[fibre, other]:
                    continue
                y, z = _offset(centres[fibre], centres[other], width)
                distance = np.sqrt(y * y + z * z)
                if distance < LEAST_SPACING:
                    # A little further than needed, or the sweeps would only ever approach the spacing.
                    push = (1.01 * LEAST_SPACING / distance - 1) / 2
                    for axis, offset in enumerate((y, z)):
                        centres[fibre, axis] += push * offset
                        centres[other, axis] -= push * offset
                    moved = True
        if not moved:
            return True
    return False
