"""The only importer of torch and ultralytics.

Importing this package first turns off their downloads, usage reports and installers.
"""

import os

from aqua_sensing.core.cores import usable_threads

os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    ULTRALYTICS_SAFE_LOAD="true",  # A .pt file is otherwise a pickle that can run code.
    ORT_DISABLE_TELEMETRY="1",
)
os.environ.setdefault("YOLO_VERBOSE", "false")
os.environ.setdefault("OMP_NUM_THREADS", str(usable_threads()))  # Ultralytics would set 1.
