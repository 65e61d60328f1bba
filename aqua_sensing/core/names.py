"""Names for files and topics that must differ from each other."""

import itertools


def unused(name: str, used: set[str]) -> str:
    """`name`, numbered if `used` has it in any letter case. The result is added to `used`."""
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    free = next(name for name in names if name.casefold() not in used)
    used.add(free.casefold())
    return free
