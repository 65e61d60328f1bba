"""One open review of a results folder. Every tab and thread shares it."""

from __future__ import annotations

import importlib
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aqua_sensing import __version__
from aqua_sensing.abundance.audit_sheet import AuditSheet
from aqua_sensing.core.errors import AquaError, FileError
from aqua_sensing.core.progress import Progress
from aqua_sensing.report.folder import SUMMARY
from aqua_sensing.report.reviewed import CORRECTED, WORKING
from aqua_sensing.report.summary import Summary, read_summary
from aqua_sensing.review import edits
from aqua_sensing.review.cache import FrameCache
from aqua_sensing.review.corrections import Corrections
from aqua_sensing.review.kinds.base import Kind
from aqua_sensing.review.marks import Marks
from aqua_sensing.review.stored import StoredResults
from aqua_sensing.review.worker import Worker

# For each job, its module in `kinds` and its class.
KINDS = {
    "count": ("count", "CountKind"),
    "stock": ("stock", "StockKind"),
    "reef": ("reef", "ReefKind"),
    "camera": ("camera", "CameraKind"),
    "shrimp": ("camera", "ShrimpKind"),
}


class Review:
    def __init__(self, folder: Path, places: Sequence[Path] = (), topic: str | None = None) -> None:
        """`places` are where inputs that have moved are now. They are remembered."""
        self.stored = stored = StoredResults(folder)
        if stored.job not in KINDS:
            jobs = ", ".join(KINDS)
            raise FileError(folder, f"is from 'aqua {stored.job}'; a review opens {jobs}")
        module, name = KINDS[stored.job]
        kind = getattr(importlib.import_module(f"{__package__}.kinds.{module}"), name)
        self._lock = threading.RLock()
        with ExitStack() as opened:
            opened.enter_context(_claimed(folder))
            self.corrections = stored.corrections()
            if places:
                needed = kind(stored, {}, topic).needed()
                moved = stored.places_of(needed, places, self.corrections.moved)
                self.corrections = self.corrections.changed(moved=moved)
                self.corrections.save(folder)
                stored.written_for.unlink(missing_ok=True)
            self.kind: Kind = kind(stored, self.corrections.moved, topic)
            key = json.dumps([__version__, stored.digest, self.corrections.moved])
            cache = FrameCache(folder / WORKING / "frames.sqlite", key)
            self.cache = opened.enter_context(closing(cache))
            self.worker = Worker(self.kind, cache, self.corrections)
            opened.callback(self.worker.close)
            self._marks: Marks | None = None
            self._marked_at = 0
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    @contextmanager
    def marks(self) -> Iterator[Marks]:
        """Nothing is edited while these are held."""
        with self._lock:
            # An edit that found no fish may only have come before its frame was read.
            if self._marks is None or (self._marks.lapsed and self._marked_at != self.cache.count):
                self._marked_at = self.cache.count
                self._marks = Marks(self.cache, self.corrections.edits, upright=self.kind.upright)
            yield self._marks

    def edit(self, edit: edits.Edit) -> None:
        """It is on the disk when this returns, or else it raises and nothing has changed."""
        with self.marks() as marks:
            self._check(edit, marks)
            marks.apply(edit)
            try:
                self._keep(self.corrections.changed(edits=(*self.corrections.edits, edit)))
            except AquaError:
                self._marks = None
                raise

    def add_sheet(self, sheet: AuditSheet) -> None:
        """Take counts by eye from a sheet, once the recording has been read."""
        self.worker.wait()
        made = []
        for number, fish in sheet.counts.items():
            time_s = self.stored.summary["start_time_s"] + self.cache.frame(number).time_s
            sheet.check_time(number, time_s)
            made.append(edits.Counted(kind="counted", frame=number, fish=fish))
        with self._lock:
            self._keep(self.corrections.changed(edits=(*self.corrections.edits, *made)))
            self._marks = None

    def undo(self, revision: int) -> None:
        """`revision` is the latest that the user has seen, so no other tab's edit goes unseen."""
        with self._lock:
            if revision != self.corrections.revision:
                raise AquaError("Another tab has made a change. Look at it, then undo again.")
            self._keep(self.corrections.changed(edits=self.corrections.edits[:-1]))
            self._marks = None

    def export(self) -> None:
        with self.marks() as marks:
            if not marks.checked:
                raise AquaError("No frame has been checked yet.")
            self.worker.export()

    def summary(self) -> Summary:
        """The corrected summary once it follows every correction, and until then the stored one."""
        stamp = self.stored.stamp(self.corrections)
        if stamp and not self.worker.writing and self.stored.is_written(stamp):
            return read_summary(self.stored.folder / CORRECTED / SUMMARY)
        return self.stored.summary

    def finish(self, progress: Progress | None = None) -> Summary:
        """Wait until the corrected results follow every correction."""
        while not self.worker.wait(0.25):
            if progress:
                progress(self.cache.last, self.stored.summary["frames"])
        if fault := self.worker.write_fault:
            raise AquaError(f"{fault} {self.worker.read_fault}".strip())
        return self.summary()

    def _check(self, edit: edits.Edit, marks: Marks) -> None:
        if edit.kind not in self.kind.tools:
            raise AquaError(f"These results take no '{edit.kind}'.")
        if isinstance(edit, edits.Reject) and edit.unit not in (u["id"] for u in self.kind.units()):
            raise AquaError(f"There is no unit {edit.unit}.")
        drawn = (*marks.counted, marks.next_to_count())
        if isinstance(edit, edits.Tap | edits.Counted) and edit.frame not in drawn:
            raise AquaError("Only the frame that was drawn at random can be counted.")

    def _keep(self, corrections: Corrections) -> None:
        try:
            corrections.save(self.stored.folder)
        except OSError as error:
            raise AquaError(f"That was not saved: {error.strerror}.") from None
        self.corrections = corrections
        self.worker.follow(corrections)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """One program at a time may write the corrections."""
    lock = FileLock(folder / WORKING / "lock", timeout=0, thread_local=False)
    try:
        (folder / WORKING).mkdir(exist_ok=True)
        lock.acquire()
    except Timeout:
        raise FileError(folder, "is already open for review; use that page, or stop it") from None
    except OSError as error:
        cause = f"cannot keep corrections ({error.strerror}); review a copy of it"
        raise FileError(folder, cause) from None
    try:
        yield
    finally:
        lock.release()
