"""Splitting by recording. Neighbouring frames are near copies, so a split by frame leaks."""

from __future__ import annotations

import hashlib
import logging
import re
from collections import Counter
from dataclasses import replace

from aqua_sensing.core.errors import AquaError
from aqua_sensing.training.datasets.dataset import Sample

HELD_OUT_SHARE = 0.15
# With fewer, a second held-out split would leave too little to train on.
RECORDINGS_FOR_THREE_SPLITS = 5


def regroup(samples: list[Sample], pattern: str) -> list[Sample]:
    """Name each picture's recording by what `pattern`, or its first group, finds in its name."""
    try:
        finder = re.compile(pattern)
    except re.error as error:
        raise AquaError(f"--group-by {pattern}: not a regular expression ({error})") from None
    grouped = []
    for sample in samples:
        if not (match := finder.search(sample.picture.name)):
            raise AquaError(f"--group-by {pattern} finds nothing in '{sample.picture.name}'")
        grouped.append(replace(sample, recording=match[min(finder.groups, 1)] or ""))
    return grouped


def split_by_recording(samples: list[Sample], hold_out: list[str]) -> list[Sample]:
    """Put each whole recording in one split. The final score is taken on `hold_out`, if given."""
    sizes = Counter(sample.recording for sample in samples)
    if unknown := set(hold_out) - sizes.keys():
        raise AquaError(f"no recording '{min(unknown)}' to hold out; there are: {', '.join(sizes)}")
    free = sorted(sizes.keys() - hold_out, key=lambda name: hashlib.sha256(name.encode()).digest())
    if not free:
        raise AquaError("every recording is held out, which leaves nothing to train on")
    if len(sizes) == 1:
        logging.getLogger(__name__).warning(
            "all pictures seem to come from one recording, so none can be held out for an "
            "honest score; add another, or tell them apart with --group-by"
        )
        return [replace(sample, split="train") for sample in samples]
    free.remove(max(free, key=lambda name: sizes[name]))  # The largest always trains.
    target = HELD_OUT_SHARE * len(samples)
    final = hold_out or _take(free, sizes, target)
    splits = dict.fromkeys(final, "val")
    if len(sizes) >= RECORDINGS_FOR_THREE_SPLITS:
        choosing = _take([name for name in free if name not in final], sizes, target)
        splits = dict.fromkeys(final, "test") | dict.fromkeys(choosing, "val")
    return [replace(sample, split=splits.get(sample.recording, "train")) for sample in samples]


def _take(names: list[str], sizes: Counter[str], target: float) -> list[str]:
    """Recordings that together come near `target` pictures; at least one."""
    taken, total = [], 0
    for name in names:
        if abs(total + sizes[name] - target) < abs(total - target):
            taken.append(name)
            total += sizes[name]
    return taken or sorted(names, key=lambda name: sizes[name])[:1]
