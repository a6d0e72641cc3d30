"""Any tree ensemble, as flat arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit, uint32, uint64

_BLOCK = 512  # rows whose features stay in cache while every tree visits them
_LANES = 16  # rows that walk one tree in step, so that the processor overlaps their loads


@dataclass(frozen=True)
class Trees:
    """A row goes to `children[node, 1]` where its feature, as float32, is above the threshold. A leaf is its own child.

    The leaf that a row reaches in tree t adds `values[leaf[node]]` to the outputs from `first_output[t]` on.
    """

    feature: np.ndarray
    threshold: np.ndarray
    gap_goes_right: np.ndarray
    children: np.ndarray
    leaf: np.ndarray
    values: np.ndarray
    roots: np.ndarray
    first_output: np.ndarray
    bias: np.ndarray

    @cached_property
    def _nodes(self) -> np.ndarray:
        # Each feature comes twice, with gaps as -inf and as +inf, so that a step needs no test for a gap.
        nodes = np.empty((len(self.feature), 4), np.uint32)
        nodes[:, :2] = self.children
        nodes[:, 2] = 2 * self.feature + self.gap_goes_right
        nodes[:, 3] = self.threshold.view(np.uint32)
        return nodes.ravel()

    def __call__(self, features: np.ndarray) -> np.ndarray:
        nodes = self._nodes
        return _walk(
            features, nodes, nodes.view(np.float32), self.leaf, self.values, self.roots, self.first_output, self.bias
        )


@njit(cache=True, nogil=True)
def _walk(
    features: np.ndarray,
    nodes: np.ndarray,
    thresholds: np.ndarray,
    leaf: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    first_output: np.ndarray,
    bias: np.ndarray,
) -> np.ndarray:
    count, width = features.shape
    outputs = np.empty((count, len(bias)))
    doubled = np.empty(min(count, _BLOCK) * 2 * width, np.float32)
    at = np.empty(_LANES, np.uint32)
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        for row in range(size):
            for output in range(len(bias)):
                outputs[start + row, output] = bias[output]
            for feature in range(width):
                value = features[start + row, feature]
                doubled[2 * (row * width + feature)] = -np.inf if np.isnan(value) else value
                doubled[2 * (row * width + feature) + 1] = np.inf if np.isnan(value) else value
        for tree in range(len(roots)):
            for first in range(0, size, _LANES):
                lanes = min(_LANES, size - first)
                for lane in range(lanes):
                    at[lane] = roots[tree]
                moved = uint32(1)
                while moved:
                    moved = uint32(0)
                    for lane in range(lanes):
                        node = uint64(at[lane]) * uint64(4)
                        value = doubled[uint64(2 * (first + lane) * width) + uint64(nodes[node + uint64(2)])]
                        child = nodes[node + uint64(value > thresholds[node + uint64(3)])]
                        moved |= child ^ at[lane]
                        at[lane] = child
                for lane in range(lanes):
                    reached = uint64(leaf[at[lane]])
                    for output in range(values.shape[1]):
                        outputs[uint64(start + first + lane), uint64(first_output[tree] + output)] += values[
                            reached, output
                        ]
    return outputs
