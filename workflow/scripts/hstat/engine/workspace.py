"""The memory that one thread's walk works in. Kernels allocate none themselves."""

from typing import NamedTuple

import numpy as np

from hstat.arrays import Ints
from hstat.engine.bits import WORD
from hstat.engine.frames import EVERYONE, Frames, Rows, frame_words
from hstat.engine.lines import LINE
from hstat.engine.spreading import MOST_LABELS, RowLabels
from hstat.engine.tallies import Tallies

_MOST_FRAMES = 32
# Packing a row costs about as much as this many words at one node, for each feature to copy.
_PACKING_COST = 10


class WalkPath(NamedTuple):
    deepest: Ints  # by slot: see `move_to`
    node: Ints  # by depth: the node,
    frame: Ints  # the frame that its children use,
    state: Ints  # the depth whose `alive` holds for it,
    left: Ints  # and how many rows are alive


class Workspace(NamedTuple):
    path: WalkPath
    frames: Frames
    tallies: Tallies
    labels: RowLabels
    packing_cost: int


def workspace(rows: Rows, block: int, depths: int) -> Workspace:
    # Each frame is at most half as long as the one before, and an odd number of cache lines
    # spreads the arrays' rows over the cache.
    words, features = 2 * frame_words(block) + LINE, len(rows.codes)
    meets = _bitsets(depths + 2, words)
    meets[EVERYONE], meets[-1] = -1, 0
    frames = Frames(
        np.empty(words * WORD, np.int32),
        _bitsets(rows.digit_start[-1], words),
        meets,
        _bitsets(3 * depths, words),
        np.empty((_MOST_FRAMES, features), bool),
        np.zeros(_MOST_FRAMES + 1, np.int64),
        np.empty(words * WORD // 2, np.int32),
        np.empty((depths, words // LINE), np.int64),
        np.zeros(depths, np.int64),
    )
    slots = min(depths, features)
    tallies = Tallies(
        np.zeros(depths), np.zeros((depths, slots)), np.zeros((depths, slots * (slots - 1) // 2))
    )
    by_row = _bitsets(8, frame_words(block)).view(np.uint8).ravel()
    by_row[:] = 0
    labels = RowLabels(by_row, np.zeros(MOST_LABELS + 1, np.int64), np.zeros(MOST_LABELS + 1))
    path = WalkPath(*np.zeros((5, depths), np.int32))
    return Workspace(path, frames, tallies, labels, _PACKING_COST)


def _bitsets(count: int, words: int) -> Ints:
    """An empty array that starts on a cache line."""
    room = np.empty(count * words + LINE, np.int64)
    start = -(room.ctypes.data // room.itemsize) % LINE
    return room[start : start + count * words].reshape(count, words)
