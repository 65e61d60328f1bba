"""How another device's clock stands to ours."""

from __future__ import annotations

import math

MAX_DRIFT = 1e-3
MAX_DELAY_S = 10.0


class ClockOffset:
    """Delays only ever add, so the offset is that of the least delayed message."""

    def __init__(self) -> None:
        self.offset_s = math.nan
        """Our time less theirs."""
        self._sent_s = math.nan

    def observe(self, sent_s: float | None, arrived_s: float) -> float:
        """Learn from one message, and give the time it was sent on our clock."""
        if sent_s is None or not abs(sent_s) < 1e10:
            return arrived_s
        latest_s, step_s = arrived_s - sent_s, sent_s - self._sent_s
        if step_s > 0 and latest_s - self.offset_s < MAX_DELAY_S:
            self.offset_s = min(latest_s, self.offset_s + MAX_DRIFT * step_s)
        else:
            self.offset_s = latest_s
        self._sent_s = sent_s
        return sent_s + self.offset_s
