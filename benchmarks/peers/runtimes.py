"""A peer exported as its users would, and run with Ultralytics' own postprocessing."""

import copy
import threading

import cv2
import numpy as np
import torch
import torchvision  # noqa: F401 - Ultralytics then takes its quicker NMS.
from ultralytics import YOLO
from ultralytics.utils.nms import non_max_suppression

from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.decoding import long_side_first
from aqua_sensing.detection.onnx_session import usable_threads
from peers import GREY, PEERS


def as_input(picture):
    return np.array([cv2.split(picture)[::-1]], np.float32) * np.float32(1 / 255)


def export(weights, pictures):
    """Writes ONNX and OpenVINO files of any input size. `pictures` calibrate the int8 one."""
    import nncf
    from ultralytics.utils.export.openvino import torch2openvino

    YOLO(weights).export(format="onnx", dynamic=True, simplify=False, imgsz=64)
    network = YOLO(weights).model.fuse().eval().requires_grad_(False)
    vars(network.model[-1]).update(export=True, dynamic=True, format="openvino")
    inputs = [as_input(picture) for picture in pictures]
    int8 = {"quantize": 8, "calibration_dataset": nncf.Dataset(inputs), "int8_detect": True}
    for name, options in (("bf16", {}), ("int8", int8)):
        example, folder = torch.from_numpy(inputs[0]), weights.with_name(name)
        torch2openvino(copy.deepcopy(network), example, folder, dynamic=True, **options)


def openvino(path, size, workers):
    """A stream on each core. It computes in bfloat16 where the processor has that."""
    import openvino as ov

    core = ov.Core()
    model = core.read_model(path)
    model.reshape([1, 3, *size])
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255.0)
    config = {"NUM_STREAMS": workers, "INFERENCE_NUM_THREADS": workers, "ENABLE_CPU_PINNING": False}
    compiled, own = core.compile_model(steps.build(), "CPU", config), threading.local()

    def infer(picture):
        own.request = getattr(own, "request", None) or compiled.create_infer_request()
        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        return own.request.infer(rgb[None], share_inputs=True, share_outputs=True)[0][0]

    return infer


def onnx(path, size):
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, value in zip(("batch", "height", "width"), (1, *size), strict=True):
        options.add_free_dimension_override_by_name(name, value)
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda picture: session.run(None, {"images": as_input(picture)})[0][0]


class Network:
    """Any number of threads may use it at once."""

    def __init__(self, folder, runtime, size):
        torch.set_num_threads(1)
        self.peer, self.size = PEERS[folder.name], size
        if runtime == "onnx":
            self._infer = onnx(folder / "yolo11n.onnx", size)
        else:
            self._infer = openvino(folder / runtime / "model.xml", size, usable_threads())

    def zoom(self, height, width):
        return min(self.size[0] / height, self.size[1] / width)

    def candidates(self, picture, min_score=None):
        """The output's columns that could become a box, in the pixels of the network's input."""
        if (zoom := self.zoom(*picture.shape[:2])) != 1:
            picture = cv2.resize(picture, None, fx=zoom, fy=zoom)
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        below, beside = np.subtract(self.size, picture.shape[:2])
        output = self._infer(cv2.copyMakeBorder(picture, 0, below, 0, beside, 0, value=GREY))
        scores = output[4 : 4 + len(self.peer.classes)].max(axis=0)
        strong = scores > (min_score or self.peer.min_score)
        strong[:7] = True  # Ultralytics would take six columns for another layout.
        return output[:, strong]

    def detect(self, picture, min_score=None, **unused):
        """As our `Model.detect`."""
        rows = suppress(self.peer, self.candidates(picture, min_score), min_score)
        zoom, points = self.zoom(*picture.shape[:2]), None
        if self.peer.task == "obb":
            xylwa = np.column_stack([rows[:, :4] / zoom, rows[:, 6]])
            return long_side_first(Boxes(xylwa, rows[:, 4], rows[:, 5].astype(int)))
        low, high = rows[:, :2] / zoom, rows[:, 2:4] / zoom
        xylwa = np.column_stack([(low + high) / 2, high - low, np.zeros(len(rows))])
        if self.peer.task == "pose":
            points = rows[:, 6:].reshape(-1, 4, 3) / (zoom, zoom, 1)
        return Boxes(xylwa, rows[:, 4], rows[:, 5].astype(int), points)


def suppress(peer, candidates, min_score=None):
    """Rows of a box, its score and class, and then its angle or keypoints."""
    options = {"nc": len(peer.classes), "rotated": peer.task == "obb"}
    batch, min_score = torch.from_numpy(candidates)[None], min_score or peer.min_score
    return non_max_suppression(batch, min_score, peer.max_overlap, **options)[0].numpy()
