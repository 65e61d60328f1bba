"""A peer exported as its users would, and run with Ultralytics' own postprocessing."""

import copy
import threading

import cv2
import numpy as np
import torch
import torchvision  # noqa: F401 - Ultralytics then takes its quicker NMS.
from ultralytics import YOLO
from ultralytics.utils.nms import non_max_suppression

from aqua_sensing.core.cores import usable_threads
from aqua_sensing.core.detections import Boxes
from aqua_sensing.detection.decoding import long_side_first
from peers import PEERS


def as_input(pictures):
    planes = [cv2.split(picture)[::-1] for picture in pictures]
    return np.multiply(planes, np.float32(1 / 255))


def export(weights, pictures):
    """Writes ONNX and OpenVINO files of any input size. `pictures` calibrate the int8 one."""
    import nncf
    from ultralytics.utils.export.openvino import torch2openvino

    YOLO(weights).export(format="onnx", dynamic=True, simplify=False, imgsz=64)
    network = YOLO(weights).model.fuse().eval().requires_grad_(False)
    vars(network.model[-1]).update(export=True, dynamic=True, format="openvino")
    inputs = [as_input([picture]) for picture in pictures]
    int8 = {"quantize": 8, "calibration_dataset": nncf.Dataset(inputs), "int8_detect": True}
    for name, options in (("bf16", {}), ("int8", int8)):
        example, folder = torch.from_numpy(inputs[0]), weights.with_name(name)
        torch2openvino(copy.deepcopy(network), example, folder, dynamic=True, **options)


def openvino(path, batch, size):
    """A stream on each core. It computes in bfloat16 where the processor has that."""
    import openvino as ov

    core, cores = ov.Core(), usable_threads()
    model = core.read_model(path)
    model.reshape([batch, 3, *size])
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255.0)
    config = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores, "ENABLE_CPU_PINNING": False}
    compiled, own = core.compile_model(steps.build(), "CPU", config), threading.local()

    def infer(pictures):
        own.request = getattr(own, "request", None) or compiled.create_infer_request()
        rgb = np.stack([cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) for picture in pictures])
        return own.request.infer(rgb, share_inputs=True, share_outputs=True)[0]

    return infer


def onnx(path, batch, size):
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for name, value in zip(("batch", "height", "width"), (batch, *size), strict=True):
        options.add_free_dimension_override_by_name(name, value)
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda pictures: session.run(None, {"images": as_input(pictures)})[0]


class Network:
    """Any number of threads may use it at once."""

    def __init__(self, folder, runtime, size, batch=1):
        torch.set_num_threads(1)
        self.peer, self._size, self._batch = PEERS[folder.name], size, batch
        if runtime == "onnx":
            self._infer = onnx(folder / "yolo11n.onnx", batch, size)
        else:
            self._infer = openvino(folder / runtime / "model.xml", batch, size)

    def zoom(self, height, width):
        return min(self._size[0] / height, self._size[1] / width)

    def fitted(self, picture):
        if (zoom := self.zoom(*picture.shape[:2])) != 1:
            picture = cv2.resize(picture, None, fx=zoom, fy=zoom)
        if picture.ndim == 2:
            picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
        below, beside = np.subtract(self._size, picture.shape[:2])
        return cv2.copyMakeBorder(picture, 0, below, 0, beside, 0, value=self.peer.padding)

    def rows(self, fitted, min_score=None):
        """For each picture: a row for each box, with its score, class, and angle or keypoints."""
        filled, peer = fitted + fitted[:1] * (self._batch - len(fitted)), self.peer
        output = torch.from_numpy(self._infer(filled)[: len(fitted)])
        limits = min_score or peer.min_score, peer.max_overlap
        options = {"nc": len(peer.classes), "rotated": peer.task == "obb"}
        return [rows.numpy() for rows in non_max_suppression(output, *limits, **options)]

    def detect(self, picture, min_score=None, **unused):
        """As our `Model.detect`."""
        (rows,) = self.rows([self.fitted(picture)], min_score)
        zoom, points = self.zoom(*picture.shape[:2]), None
        if self.peer.task == "obb":
            xylwa = np.column_stack([rows[:, :4] / zoom, rows[:, 6]])
            return long_side_first(Boxes(xylwa, rows[:, 4], rows[:, 5].astype(int)))
        low, high = rows[:, :2] / zoom, rows[:, 2:4] / zoom
        xylwa = np.column_stack([(low + high) / 2, high - low, np.zeros(len(rows))])
        if self.peer.task == "pose":
            points = rows[:, 6:].reshape(-1, 4, 3) / (zoom, zoom, 1)
        return Boxes(xylwa, rows[:, 4], rows[:, 5].astype(int), points)
