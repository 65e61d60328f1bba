"""The report of `aqua count`."""

from __future__ import annotations

from pathlib import Path

from aqua_sensing.counting.report.echogram import Echogram
from aqua_sensing.counting.report.outputs import SonarOutputs
from aqua_sensing.report.page import Page
from aqua_sensing.report.style import duration, number, utc_time
from aqua_sensing.report.summary import Summary

_VERDICTS = {
    "fish": "Counted as fish",
    "brief": "Seen too briefly to confirm",
    "static": "Fixed in place, like a pipe or a stone",
    "bubbles": "Bubbles",
    "wrong_size": "Too small or too large",
    "outside_water": "Beyond the walls, or in a masked zone",
}
_QUALITY = {
    "psnr_db": "Peak signal-to-noise ratio (dB)",
    "ssim": "Structural similarity",
    "edge_preservation": "Edge preservation",
    "variance_reduction_percent": "Variance reduction (%)",
    "noise_reduction_percent": "Noise reduction (%)",
}


def headline(summary: Summary) -> tuple[str, str]:
    """The answer, and a sentence that qualifies it."""
    in_view = summary["in_view"]
    span = f"{summary['frames']:,} frame{'s' * (summary['frames'] != 1)}"
    span += f" ({duration(summary['duration_s'])})"
    if not in_view["max"]:
        brief = summary["detections"]["brief"]
        echoes = "1 echo was" if brief == 1 else f"{brief:,} echoes were"
        unsure = f"; {echoes} seen too briefly to confirm" if brief else ""
        return "No fish were confirmed.", f"None in {span}{unsure}."
    mean = number(in_view["mean"], digits=2)
    return (
        f"{mean} fish in view on average.",
        f"At most {in_view['max']:,} at once, over {span}.",
    )


def count_page(summary: Summary, outputs: SonarOutputs, echogram: Echogram) -> Page:
    page = Page("Fish count", _subtitle(summary))
    answer, detail = headline(summary)
    if summary["in_view"]["max"]:
        detail += " These are the fish in the sonar's beam, not the whole stock."
    page.answer(answer.rstrip("."), detail, "good" if summary["in_view"]["max"] else "caution")
    for note in summary["notes"]:
        page.note(note)
    if summary["in_view"]["max"]:
        page.tiles(_key_figures(summary))

    if outputs.frames > 1:
        page.heading("Over time")
        outputs.counts.plot(page)
        echogram.plot(page)
    outputs.counts.show_zones(page)
    if summary["tracks"]:
        page.heading("Size")
        outputs.fish.lengths.plot(page, wide=True)
    outputs.show_frames(page)
    _show_verdicts(page, summary)
    if quality := summary.get("image_quality"):
        page.heading("Denoising")
        rows = [(_QUALITY[key], value) for key, value in quality.items()]
        page.table(["The denoised picture against the raw one", "Mean"], rows)
    page.provenance(summary)
    return page


def _subtitle(summary: Summary) -> str:
    parts = [summary["site"]["name"], *(Path(path).name for path in summary["inputs"][:1])]
    if start := utc_time(summary["start_time_s"]):
        parts.append(f"{start.day} {start:%B %Y, %H:%M} UTC")
    return " \N{MIDDLE DOT} ".join(filter(None, parts))


def _key_figures(summary: Summary) -> dict[str, str]:
    in_view = summary["in_view"]
    return {
        "Most at once": number(in_view["max"], "fish"),
        "Frames with fish": number(100 * in_view["frames_with_fish"] / summary["frames"], "%", 2),
        "Mean length": number(100 * (summary["length_m"]["mean"] or 0) or None, "cm"),
        "Mean speed": number(100 * (summary["speed_m_s"]["mean"] or 0), "cm/s", 2),
    }


def _show_verdicts(page: Page, summary: Summary) -> None:
    total = sum(summary["detections"].values())
    if not total:
        return
    page.heading("What was counted")
    rows = [
        (_VERDICTS[verdict], echoes, number(100 * echoes / total, "%", 2))
        for verdict, echoes in summary["detections"].items()
        if echoes
    ]
    page.table(["Over all frames", "Echoes", "Share"], rows)
    if tracks := summary["tracks"]:
        page.text(
            f"The fish echoes form {tracks:,} track{'s' * (tracks != 1)}, listed in fish.csv. "
            "That is not a number of fish: one that leaves the beam and comes back starts a new "
            "track. For the whole pond or cage, run a survey and use aqua stock."
        )
