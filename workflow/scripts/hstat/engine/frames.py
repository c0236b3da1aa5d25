"""The bitsets of the walk: which rows meet each condition on the path, and which are still alive.

They cover a frame: at first a block of rows, and further down only those of them that were alive
at some node. A frame holds its rows' codes as bitsets too, one for each binary digit, so that a
comparison costs one operation a digit for 512 rows.
"""

from typing import NamedTuple

import numba
from numba.extending import register_jitable

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, bit_of_each, index, lowest_bit, widen
from hstat.engine.compiled import inner_kernel
from hstat.engine.lines import LINE, add_bits, filled, load, occupied, store, total
from hstat.engine.paths import Tree

DIGITS_AT_ONCE = 4

EVERYONE = 0  # meets the root's condition


class Rows(NamedTuple):
    codes: Ints  # (features, rows), padded to whole words
    weights: Floats  # empty if all are 1
    ignored: Flags  # by feature: every row counts as meeting its conditions
    digit_start: Ints  # by feature: where its digits lie in `Frames.digits`


class Frames(NamedTuple):
    """Frames lie one after another along the last axis of the first four arrays."""

    row: Ints
    digits: Ints  # (digits, words), filled when first needed
    meets: Ints  # (depth, words): the condition of the path's node; then a spare one, and nobody
    alive: Ints  # (3 * depth + misses, words): at most that many features missed
    has_digits: Flags  # (frames, features)
    start: Ints  # by frame, in words
    codes: Ints  # scratch
    lines: Ints  # (depth, lines): the first word of each line in which any row is alive
    line_count: Ints  # by depth


@register_jitable
def frame_words(rows: int) -> int:
    return (rows + LINE * WORD - 1) // (LINE * WORD) * LINE


@numba.njit(inline="always")  # a kernel cannot return a slice
def live_lines(frames: Frames, depth: int) -> Ints:
    """Nothing else of that depth's bitsets is kept up to date."""
    return frames.lines[depth, : frames.line_count[depth]]


@inner_kernel
def pack(frames: Frames, frame: int, depth: int, misses: int) -> None:
    """List the rows that are alive at that depth as those of the next frame."""
    place, alive = frames.start[frame + 1] * WORD, frames.alive[3 * depth + misses]
    for line in live_lines(frames, depth):
        for word in range(line, line + LINE):
            bits = alive[word]
            while bits:
                frames.row[index(place)] = frames.row[index(word * WORD + lowest_bit(bits))]
                place += 1
                bits &= bits - 1


@inner_kernel
def open_frame(frames: Frames, frame: int, size: int, depth: int) -> None:
    """Set up a frame whose rows are listed. At that depth, none has missed anything yet."""
    start, words = frames.start[frame], frame_words(size)
    frames.start[frame + 1] = start + words
    for padding in range(size, words * WORD):
        frames.row[start * WORD + padding] = 0
    for word in range(words):
        rows = size - word * WORD
        for misses in range(3):
            bits = -1 if rows >= WORD else (1 << max(rows, 0)) - 1
            frames.alive[3 * depth + misses, start + word] = bits
    frames.line_count[depth] = words // LINE
    for line in range(words // LINE):
        frames.lines[depth, line] = start + line * LINE
    for feature in range(frames.has_digits.shape[1]):
        frames.has_digits[frame, feature] = False


@inner_kernel
def compare(
    tree: Tree, rows: Rows, frames: Frames, frame: int, node: int, known: int, lines: Ints
) -> bool:
    """Find who meets the node's condition, among those who meet that of the node `known`.

    `known` is a root, or has a condition on the same feature. The answer goes to the node's place
    in `meets`. Returns whether it has to be inverted.
    """
    feature, depth, spare = tree.feature[node], widen(tree.depth[node]), len(frames.meets) - 2
    start, stop = frames.start[frame], frames.start[frame + 1]
    first_digit, last_digit = rows.digit_start[feature], rows.digit_start[feature + 1]
    if not frames.has_digits[frame, feature]:
        frames.has_digits[frame, feature] = True
        _write_digits(rows.codes[feature], frames, start, stop, first_digit, last_digit)
    first, last = 2 * feature, 2 * feature + 2
    if tree.depth[known]:
        first, last = tree.bound_start[known], tree.bound_start[known + 1]
    floor, ceiling = tree.bounds[first], tree.bounds[last - 1]
    # A code is in the set if it reaches an odd number of bounds.
    inverted, target = False, depth
    for place in range(tree.bound_start[node], tree.bound_start[node + 1]):
        bound, so_far = tree.bounds[place], EVERYONE
        inverted ^= bound <= floor
        if not floor < bound < ceiling:
            continue
        for digit in range(first_digit, last_digit, DIGITS_AT_ONCE):
            for word in lines:
                reaches = load(frames.meets, so_far, word)
                for step in range(DIGITS_AT_ONCE):
                    ones = load(frames.digits, digit + step, word)
                    is_zero = filled((bound >> step) & 1 == 0)
                    reaches = (ones & reaches) | (is_zero & (ones | reaches))
                store(frames.meets, target, word, reaches)
            bound, so_far = bound >> DIGITS_AT_ONCE, target
        if target == spare:
            for word in lines:
                either = load(frames.meets, depth, word) ^ load(frames.meets, spare, word)
                store(frames.meets, depth, word, either)
        target = spare
    if target == depth:
        for word in lines:
            store(frames.meets, depth, word, filled(False))
    return inverted


@inner_kernel
def _write_digits(
    source: Ints, frames: Frames, start: int, stop: int, first: int, last: int
) -> None:
    row, codes, words = frames.row[start * WORD : stop * WORD], frames.codes, stop - start
    if start:
        for place in range(len(row)):
            codes[place] = source[index(row[place])]
    else:  # the block's own rows, which are consecutive
        codes = source[row[0] :]
        words = min(words, len(codes) // WORD)
    for word in range(words):
        for digit in range(last - first):
            frames.digits[first + digit, start + word] = bit_of_each(codes, word * WORD, digit)


@inner_kernel
def narrow(
    frames: Frames,
    depth: int,
    inverted: bool,
    earlier: int,
    before: int,
    after: int,
    misses: int,
) -> int:
    """Apply what `compare` found at `depth` to the rows alive at `before`, for those at `after`.

    `earlier` is the depth of the feature's last condition. Returns how many rows stay alive.
    """
    flip, count, alive = filled(inverted), filled(False), frames.alive
    lines, kept = frames.lines[after], 0
    for word in live_lines(frames, before):
        met = load(frames.meets, earlier, word)
        meets = met & (load(frames.meets, depth, word) ^ flip)
        # A row that has missed this feature before does not miss it a second time.
        passes, none = meets | ~met, load(alive, 3 * before, word)
        bits = none & passes
        store(frames.meets, depth, word, meets)
        store(alive, 3 * after, word, bits)
        if misses > 0:
            one = load(alive, 3 * before + 1, word)
            bits = (one & passes) | none
            store(alive, 3 * after + 1, word, bits)
            if misses > 1:
                bits = (load(alive, 3 * before + 2, word) & passes) | one
                store(alive, 3 * after + 2, word, bits)
        count, lines[index(kept)] = add_bits(count, bits), word
        kept += occupied(bits) != 0
    frames.line_count[after] = kept
    return total(count)
