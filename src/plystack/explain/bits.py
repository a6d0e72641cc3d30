"""Sets as the bits of an integer."""

from numba import njit


@njit(cache=True)
def bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@njit(cache=True)
def lowest_bit(bits: int) -> int:
    return bit_count((bits & -bits) - 1)
