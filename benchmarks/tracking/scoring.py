"""TrackEval's HOTA and identity switches, pooled over sequences."""

import numpy as np
from trackeval.datasets._base_dataset import _BaseDataset
from trackeval.metrics import CLEAR, HOTA


def score(truths: list[np.ndarray], results: list[np.ndarray]) -> dict[str, float]:
    data = dict(enumerate(map(_prepared, truths, results)))
    hota, clear = (
        metric.combine_sequences({key: metric.eval_sequence(each) for key, each in data.items()})
        for metric in (HOTA(), CLEAR({"PRINT_CONFIG": False}))
    )
    return {"hota": 100 * float(hota["HOTA"].mean()), "switches": int(clear["IDSW"])}


def _prepared(truth: np.ndarray, result: np.ndarray) -> dict:
    frames = int(truth[:, 0].max()) + 1
    data, boxes = {"num_timesteps": frames}, []
    for name, table in (("gt", truth), ("tracker", result)):
        table = table[table[:, 0].argsort(kind="stable")]
        distinct, ids = np.unique(table[:, 1], return_inverse=True)
        edges = table[:, 0].searchsorted(np.arange(1, frames))
        data |= {
            f"{name}_ids": np.split(ids, edges),
            f"num_{name}_ids": len(distinct),
            f"num_{name}_dets": len(table),
        }
        corners = np.column_stack([table[:, 2:4] - table[:, 4:] / 2, table[:, 4:]])
        boxes.append(np.split(corners, edges))
    data["similarity_scores"] = list(map(_BaseDataset._calculate_box_ious, *boxes))
    return data


def fill_gaps(table: np.ndarray, longest: int = 15) -> np.ndarray:
    """Linear interpolation, the usual last step of a benchmark entry."""
    table = table[np.lexsort((table[:, 0], table[:, 1]))]
    frames, same = np.diff(table[:, 0]), np.diff(table[:, 1]) == 0
    gaps = np.flatnonzero(same & (frames > 1) & (frames <= longest))
    filled = [np.linspace(table[at], table[at + 1], int(frames[at]) + 1)[1:-1] for at in gaps]
    table = np.vstack([table, *filled])
    table[:, :2] = table[:, :2].round()
    return table
