"""The inputs that are timed. Each is a folder, made when it is first needed and then kept."""

import itertools
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

AQUA = [sys.executable, "-m", "aqua_sensing.cli"]
RATE_HZ = 10
DISTINCT_PINGS = 200
POND_COVERAGES, POND_SEED = (0.025, 0.05, 0.1, 0.2), 1_100_001
WIDE_FAN = [
    *("sonar.fov_deg=130", "sonar.range_m=10", "sonar.samples=700", "fish.count=800"),
    *("enclosure.length_m=25", "enclosure.width_m=25"),
    *("fish.length_m=0.4", "echo.reference_length_m=0.4"),
]


def apart(function, *arguments):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        return worker.submit(function, *arguments).result()


def made(name, data, kept):
    folder = kept / "inputs" / name
    if not folder.exists():
        print(f"Making {folder}", file=sys.stderr)
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        apart(RECIPES[name], unfinished, data)
        unfinished.rename(folder)
    return folder


def simulated(words, out, data):
    words = [*AQUA, "simulate", *words.split(), "--out", out]
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def looped_pond(changes, pings, out, data=None):
    """A tier's pings, back and forth so that no fish jumps."""
    import yaml

    from aqua_sensing.core.frames import SonarFrame
    from aqua_sensing.formats.oculus.log import write_oculus_log
    from aqua_sensing.simulation.presets import load_scene
    from aqua_sensing.simulation.simulation import Simulation

    plan = ["plan.tiers=[0.8]", f"plan.dwell_s={DISTINCT_PINGS / RATE_HZ}"]
    simulation = Simulation(load_scene("pond", plan + changes), 0)
    clip = [ping for ping, _ in simulation.frames()]
    looped = itertools.islice(itertools.cycle(clip + clip[-2:0:-1]), pings)
    frames = (
        SonarFrame(replace(ping.info, time_s=clip[0].info.time_s + number / RATE_HZ), ping.echo)
        for number, ping in enumerate(looped)
    )
    write_oculus_log(out / "pond.oculus", frames)
    site = simulation.site.model_dump(mode="json", exclude_defaults=True)
    (out / "site.yaml").write_text(yaml.safe_dump(site))


def repeat_video(path, times):
    """In place, and without encoding it again."""
    import av

    once = path.rename(path.with_stem("once"))
    with av.open(once) as source, av.open(path, "w") as video:
        stream = video.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        length = sum(packet.duration for packet in packets)
        for turn, packet in itertools.product(range(times), packets):
            copy = av.Packet(bytes(packet))
            copy.stream, copy.time_base = stream, packet.time_base
            copy.pts, copy.dts = packet.pts + turn * length, packet.dts + turn * length
            copy.duration, copy.is_keyframe = packet.duration, packet.is_keyframe
            video.mux(copy)
    once.unlink()


def school(times, out, data):
    shutil.copyfile(data / "sonar-real-schools/smolts.mov", out / "smolts.mov")
    if times > 1:
        repeat_video(out / "smolts.mov", times)
    (out / "site.yaml").write_text("sonar: {range_m: 5.83, fps: 8}\n")


def tray(times, out, data):
    simulated("shrimp --set duration_s=6", out, data)
    repeat_video(next(out.glob("*.mp4")), times)


def filmed_pond(frames, out, data):
    from camera import film

    film(out / "pond.mp4", (720, 1280), frames)
    (out / "loop.mp4").unlink(missing_ok=True)


def scored_ponds(out, data):
    """A log for each density, and the truth of each ping."""
    from detection import pond

    from aqua_sensing.formats.oculus.log import write_oculus_log
    from aqua_sensing.simulation.simulation import Simulation
    from aqua_sensing.training.sonar_fish.scenes import stocked

    truths = []
    for seed, coverage in enumerate(POND_COVERAGES, POND_SEED):
        scene = stocked(pond(seed), coverage, seed)
        plan = scene.plan.model_copy(update={"dwell_s": DISTINCT_PINGS / RATE_HZ})
        pings = Simulation(scene.model_copy(update={"plan": plan}), seed).frames()
        frames, truth = zip(*pings, strict=True)
        write_oculus_log(out / f"{seed}.oculus", frames)
        truths.append(truth)
    (out / "truth").write_bytes(pickle.dumps(truths))


def scored_fish(out, data):
    """DeepFish's unseen clips, cut back to the shape of a video."""
    import cv2

    from aqua_sensing.training.camera_fish.data import public_sets, without_bars
    from aqua_sensing.training.datasets.shapes import to_boxes
    from aqua_sensing.training.datasets.yolo import yolo_text

    for number, sample in enumerate(public_sets(data)["unseen-clips"]):
        picture, shapes = without_bars(sample)
        image, label = (out / tree / "test" / sample.recording for tree in ("images", "labels"))
        for folder in (image, label):
            folder.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(image / f"{number:04}.bmp"), picture)
        text = yolo_text(
            to_boxes(shapes, ["fish"], "detect", []), picture.shape[:2], oriented=False
        )
        (label / f"{number:04}.txt").write_text(text)
    (out / "data.yaml").write_text("{test: images/test, names: [fish], sensor: camera}\n")


def scored_strips(out, data):
    out.rmdir()
    module = "aqua_sensing.training.reef_pictures"
    subprocess.run([sys.executable, "-m", module, out, "--train=0", "--test=40"], check=True)


ONE_LINE = "--set sailing.lines=1 --set sailing.crossing_lines=0 --set reef.units_per_line=2"
RECIPES = {
    "pond": partial(looped_pond, [], 200),
    "pond-long": partial(looped_pond, [], 2000),
    "school": partial(school, 1),
    "school-long": partial(school, 10),
    "wide-fan": partial(looped_pond, WIDE_FAN, 200),
    "wide-fan-long": partial(looped_pond, WIDE_FAN, 2000),
    "scan": partial(simulated, "pond --minutes 1"),
    "scan-long": partial(simulated, "pond --minutes 10"),
    "reef": partial(simulated, f"reef {ONE_LINE}"),
    "reef-long": partial(simulated, "reef"),
    "tray": partial(tray, 1),
    "tray-long": partial(tray, 10),
    "camera": partial(filmed_pond, 90),
    "camera-long": partial(filmed_pond, 900),
    "scored-sonar": scored_ponds,
    "scored-camera": scored_fish,
    "scored-shrimp": partial(simulated, "shrimp --pictures 120 --seed 2000"),
    "scored-reef": scored_strips,
}
