"""From what the user names to cameras: which source is whose, and in what order."""

# ruff: noqa: PTH110, PTH113 - pathlib raises on a long address, and would quote its password.

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from aqua_sensing.cameras import gopro
from aqua_sensing.cameras.stream import CameraInput
from aqua_sensing.core.copies import copy_note
from aqua_sensing.core.errors import AquaError
from aqua_sensing.devices.camera import Feed, live_feed
from aqua_sensing.formats.pictures.dates import date_in, without_date
from aqua_sensing.formats.pictures.reader import PictureRecording
from aqua_sensing.formats.recording import open_pictures
from aqua_sensing.inputs.finding import recordings_in_order
from aqua_sensing.settings.cameras import Camera, without_secrets
from aqua_sensing.settings.site import Site, load_site

Sources = str | Path | Sequence[str | Path]
_NAMED = re.compile(r"([\w .-]+)=(.+)", re.S)


def camera_site(sources: Sources, site: Site | str | Path | None) -> Site:
    """The site that was given, or else the `site.yaml` in one folder of recordings."""
    if isinstance(site, Site):
        return site
    given = _listed(sources)
    if not site and len(given) == 1 and os.path.isfile(own := Path(given[0], "site.yaml")):
        site = own
    return load_site(Path(site) if site else None)


def open_cameras(
    sources: Sources,
    site: Site,
    *,
    fps: float | None = None,
    topic: str | None = None,
    feed_of: Callable[[str], Feed | None] = live_feed,
) -> list[CameraInput]:
    """Each source may be written NAME=SOURCE. Without any, those of the site's cameras are used."""
    given = _listed(sources) or [name for name, camera in site.cameras.items() if camera.source]
    if not given:
        raise AquaError("name a recording or a camera, or give cameras a source in site.yaml")
    feeds: list[tuple[str, str, Feed]] = []
    paths: dict[str, list[Path]] = defaultdict(list)
    for name, source in (_named(one, site) for one in given):
        if not os.path.isfile(source) and (feed := feed_of(source)):
            feeds.append((name, without_secrets(source), feed))
        else:
            paths[name].append(Path(source).expanduser())
    files = [
        (name, path)
        for name, own in paths.items()
        for path in gopro.without_previews(recordings_in_order(own))
    ]
    copies = gopro.copies_among(path for _, path in files)
    files = [(name, path) for name, path in files if path not in copies]
    names = [name or _site_name(path, site) for name, path in files]
    own_names = _own_names([path for _, path in files])
    if len(site.cameras) == 1 and not any(names) and len(feeds) + len(set(own_names)) == 1:
        (only,) = site.cameras
        names = [only] * len(files)
        feeds = [(name or only, shown, feed) for name, shown, feed in feeds]

    recordings: dict[str, list[PictureRecording]] = defaultdict(list)
    for name, own_name, (_, path) in zip(names, own_names, files, strict=True):
        recordings[name or own_name].append(open_pictures(path, fps, topic))
    cameras = [
        _camera(name, site, [str(one.path) for one in own], own)
        for name, own in zip(recordings, map(_by_date, recordings.values()), strict=True)
    ]
    for number, (name, shown, feed) in enumerate(feeds, 1):
        cameras.append(_camera(name or f"camera{number}", site, [shown], feed))
    if len({camera.name for camera in cameras}) < len(cameras):
        raise AquaError("two sources have one name; give each its own, as NAME=SOURCE")
    cameras[0].cautions += [copy_note(*pair) for pair in copies.items()]
    return cameras


def _listed(sources: Sources) -> list[str]:
    return list(map(str, [sources] if isinstance(sources, str | Path) else sources))


def _named(given: str, site: Site) -> tuple[str, str]:
    """The camera's name where the user gave it, and the source."""
    for name, camera in site.cameras.items():
        if camera.source and given in (name, camera.source):
            return name, camera.source
    named = _NAMED.fullmatch(given)
    if named and not os.path.exists(given):
        return named[1], named[2]
    return "", given


def _site_name(path: Path, site: Site) -> str:
    """The longest of the site's names that stands in the file's name, or else in its folder's."""
    for text in (path.resolve().stem, path.resolve().parent.name):
        for name in sorted(site.cameras, key=len, reverse=True):
            if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", text, re.I):
                return name
    return ""


def _own_names(paths: list[Path]) -> list[str]:
    """Each file's camera: its name without the date, or else its folder's name."""
    places = [path.absolute() for path in paths]
    stems = [without_date(path.name if path.is_dir() else path.stem) for path in places]
    stems = [
        "" if gopro.chapter_of(path) or _is_time_of_day(stem, path.parent) else stem
        for stem, path in zip(stems, places, strict=True)
    ]
    folders = [_folder_name(path) for path in places]
    homes = defaultdict(set)
    for stem, folder in zip(stems, folders, strict=True):
        homes[stem].add(folder)
    return [
        stem if stem and len(homes[stem]) == 1 else f"{folder} {stem}".strip()
        for stem, folder in zip(stems, folders, strict=True)
    ]


def _is_time_of_day(stem: str, folder: Path) -> bool:
    """Under a folder that is named for the day, the files are named for the time."""
    return bool(date_in(folder.name) and re.fullmatch(r"[\d_.:-]{4,8}", stem))


def _folder_name(path: Path) -> str:
    names = (without_date(up.name) for up in path.parents if not gopro.is_card_folder(up))
    return next(filter(None, names), "camera")


def _by_date(recordings: list[PictureRecording]) -> list[PictureRecording]:
    """Chapters may all bear their recording's date, so they are put in order first."""
    recordings = sorted(recordings, key=lambda one: gopro.chapter_of(one.path) or ())
    starts = {one: start.time_s for one in recordings if (start := one.start())}
    return (
        sorted(recordings, key=starts.__getitem__) if len(starts) == len(recordings) else recordings
    )


def _camera(
    name: str, site: Site, shown: list[str], source: Sequence[PictureRecording] | Feed
) -> CameraInput:
    camera = CameraInput(name, site.cameras.get(name, Camera()), shown, source)
    if site.cameras and name not in site.cameras:
        camera.cautions.append(
            f"{name} is none of the site's cameras ({', '.join(site.cameras)}), so it gets no "
            "scale from the site. Give it as NAME=SOURCE."
        )
    return camera
