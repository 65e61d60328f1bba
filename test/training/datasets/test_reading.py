import json

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aqua_sensing.core.errors import FileError
from aqua_sensing.training.datasets.reading import is_dataset, read_dataset

BOX = "0 0.5 0.5 0.2 0.4\n"


def drawn(label, kind, points, group=None):
    return {"label": label, "shape_type": kind, "points": points, "group_id": group}


def first_boxes(root):
    dataset = read_dataset(root)
    return dataset, dataset.boxes(dataset.samples[0])


@pytest.mark.parametrize(
    "paths",
    [
        "val: valid/images",
        "val: ../valid/images",
        "path: C:\\Users\\someone\\set\nval: valid/images",
        'val: "C:/Users/someone/set/valid/images"',
        "val: D:\\set\\valid\\images\\\ntest: ../test/images",
        "Validation: [/content/set/valid/images]",
        "val: list.txt",
        "download: exit 1",
    ],
)
def test_splits_are_found_wherever_the_export_was_made(write, paths):
    write("valid/images/a.png")
    write("valid/labels/a.txt", BOX)
    write("list.txt", ".\\valid\\images\\a.png\r\n")
    dataset, boxes = first_boxes(write("data.yaml", f"{paths}\nnames: {{0: pike}}"))
    assert (dataset.task, dataset.classes, dataset.held_out) == ("detect", ["pike"], "val")
    assert len(dataset.samples) == 1
    np.testing.assert_allclose(boxes.xylwa, [[100, 50, 40, 40, 0]])


def test_labels_beside_pictures_take_names_from_classes_txt(write):
    write("a.JPG")
    write("classes.txt", "carp\r\npike\r\n")
    dataset, boxes = first_boxes(write("a.TXT", "\ufeff1.0\t.5 .5 .2 .4\r\n\r\n"))
    assert [dataset.classes[index] for index in boxes.classes] == ["pike"]


def test_oriented_boxes_keep_their_angle_in_a_wide_picture(write):
    write("a.png")
    dataset, boxes = first_boxes(write("a.txt", "0 .2 .2 .4 .6 .35 .7 .15 .3"))
    assert dataset.task == "obb"
    expected = [[55, 45, 40 * 2**0.5, 10 * 2**0.5, np.pi / 4]]
    np.testing.assert_allclose(boxes.xylwa, expected, rtol=1e-4)


def test_keypoints_keep_their_visibility(write):
    write("a.png")
    write("data.yaml", "names: [prawn]\nkpt_shape: [2, 3]")
    _, boxes = first_boxes(write("a.txt", "0 .5 .5 .2 .4 .45 .5 1 0 0 0"))
    np.testing.assert_allclose(boxes.keypoints, [[[90, 50, 1], [0, 0, 0]]])


def test_a_turned_photo_is_measured_as_it_is_shown(write):
    from PIL import Image

    root, exif = write("a.txt", BOX), Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (200, 100)).save(root / "a.jpg", exif=exif)
    assert first_boxes(root)[1].xylwa[0, :2].tolist() == [50, 100]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 0,5 0,5 0,2 0,4", "decimal points"),
        ("0 100 50 40 40", "not pixels"),
        ("0 nan .5 .2 .4", "from 0 to 1"),
        ("1 .5 .5 .2 .4", "class 1 is not among"),
        ("0 .5 .5 .2 .4 .9", "has 6 numbers"),
    ],
)
def test_a_bad_line_is_named(write, line, cause):
    write("a.png")
    write("data.yaml", "names: [pike]")
    with pytest.raises(FileError, match=rf"a\.txt, line 2: .*{cause}"):
        read_dataset(write("a.txt", BOX + line))


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck), max_examples=60)
@given(
    st.lists(st.sampled_from(["0", "1", "-1", ".5", ".2", "1e99", "inf", "x", "\n"]), max_size=12)
)
def test_any_line_gives_finite_boxes_or_a_plain_error(write, words):
    write("a.png")
    try:
        _, boxes = first_boxes(write("a.txt", " ".join(words)))
    except FileError as error:
        assert error.line is not None
    else:
        assert np.isfinite(boxes.xylwa).all()
        assert (boxes.xylwa[:, 2:4] >= 0).all()


def test_labelme_points_join_their_group_or_the_smallest_box_around_them(write):
    shapes = [
        drawn("bottom", "rectangle", [[200, 100], [0, 0]]),
        drawn("Reef", "rectangle", [[10, 10], [50, 50]]),
        drawn("reef ", "rectangle", [[20, 20], [40, 40]], 7),
        drawn("top", "point", [[30, 30]]),
        drawn("top", "point", [[45, 25]], 7),
        drawn("left", "point", [[150, 90]]),
    ]
    write("a.png")
    dataset, boxes = first_boxes(write("a.json", {"shapes": shapes}))
    assert (dataset.classes, dataset.keypoints) == (["Reef", "bottom"], ["left", "top"])
    assert boxes.classes.tolist() == [1, 0, 0]
    assert boxes.keypoints[..., 0].tolist() == [[150, 0], [0, 30], [0, 45]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"shapes": [drawn("pike", "line", [[0, 0], [9, 9]])]}, "is a line"),
        ({"shapes": [drawn("eye", "point", [[1, 1]])]}, "same group id"),
        ({"shapes": [], "imageWidth": 400, "imageHeight": 200}, "400 x 200"),
        ({"images": []}, "not a LabelMe file"),
        ('{"shapes": [', "not valid JSON"),
    ],
)
def test_a_bad_labelme_file_is_named(write, content, cause):
    write("a.png")
    with pytest.raises(FileError, match=rf"a\.json: .*{cause}"):
        read_dataset(write("a.json", content))


def test_a_bare_picture_is_empty_for_yolo_but_unlabelled_for_labelme(write, caplog):
    write("a.png")
    write("b.png")
    assert len(read_dataset(write("a.txt", BOX)).samples) == 2
    assert len(read_dataset(write("a.json", {"shapes": []})).samples) == 1
    assert "left out" in caplog.text


def test_recordings_are_told_by_file_name_or_by_folder(write):
    for name in ("Oculus_0805_frame_00060", "GX01_MP4-0100_jpg.rf.31ac", "7434_F1_f000795", "12"):
        write(f"{name}.png")
        root = write(f"{name}.txt", BOX)
    found = {sample.recording for sample in read_dataset(root).samples}
    assert found == {"Oculus_0805", "GX01_MP4", "7434_F1", ""}
    write("north/1.png")
    assert {sample.recording for sample in read_dataset(root).samples} == {"", "north"}


@pytest.mark.parametrize(
    ("name", "task", "pictures", "labels"),
    [
        ("oculus-objects-yolo", "detect", 195, 195),
        ("prawn-pond-keypoints", "pose", 1074, 2819),
    ],
)
def test_public_exports_are_read_as_they_are(shared_data, name, task, pictures, labels):
    dataset = read_dataset(shared_data / name)
    assert (dataset.task, len(dataset.samples)) == (task, pictures)
    assert sum(len(sample.shapes) for sample in dataset.samples) == labels
    assert dataset.shared_recordings("val")


@pytest.mark.parametrize("name", ["data_prefix", "track_ids", "yolo11", "coco"])
def test_cvats_exports(shared_data, name):
    folder = shared_data / "field-faults/cvat-exports" / name
    dataset, classes = read_dataset(folder), ["fish"] if name == "coco" else ["fish", "shrimp"]
    assert is_dataset(folder) and dataset.classes == classes
    assert [[shape.label for shape in each.shapes] for each in dataset.samples] == [classes] * 6
    assert dataset.boxes(dataset.samples[1]).xylwa[0] == pytest.approx([47, 36, 32, 12, 0], abs=1)


def test_a_tracks_number_is_ignored_but_keypoints_are_no_outline(write):
    write("a.png")
    dataset, boxes = first_boxes(write("a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.3 0.1 0.3 7"))
    assert dataset.task == "obb" and boxes.xylwa[0, :4] == pytest.approx([60, 20, 80, 20])
    for points in (1, 2, 3):
        with pytest.raises(FileError, match="kpt_shape"):
            read_dataset(write("a.txt", BOX.strip() + " 0.5 0.5 2" * points))


def test_the_parts_of_a_group_are_one_object(shared_data):
    dataset, boxes = first_boxes(shared_data / "field-faults/labelme-grouped-parts")
    assert dataset.classes == ["fish"] and boxes.xylwa[:, 2] == pytest.approx([90], abs=1)


def coco(*annotations, width=200):
    return {
        "categories": [{"id": 0, "name": "all"}, {"id": 3, "name": "fish", "keypoints": ["eye"]}],
        "images": [{"id": 1, "file_name": "a.png", "width": width, "height": 100}],
        "annotations": [
            {"image_id": 1, "category_id": 3, "bbox": [10, 20, 40, 10]} | each
            for each in annotations
        ],
    }


@pytest.mark.parametrize(
    ("picture", "labels"),
    [("images/{}/a.png", "annotations/instances_{}.json"), ("{}/a.png", "{}/_coco.json")],
)
def test_coco_with_splits_keypoints_crowds_and_turned_boxes(write, picture, labels):
    turned = {"iscrowd": 1, "attributes": {"rotation": 90}}
    for split, each in ("train", coco({"keypoints": [12, 25, 2]})), ("val", coco(turned)):
        write(picture.format(split))
        root = write(labels.format(split), each | {"info": {}})
    write(labels.format("train"), coco({"keypoints": [12, 25, 2]}, {"iscrowd": 1}))
    dataset = read_dataset(root)
    (train,), (val,) = dataset.split("train"), dataset.split("val")
    assert dataset.classes == ["fish"] and "val" in val.picture.parts
    assert dataset.boxes(train).keypoints.tolist() == [[[12, 25, 2]]]
    assert dataset.boxes(val).xylwa[0] == pytest.approx([30, 25, 10, 40, 0], abs=1e-4)
    assert len(read_dataset(root / labels.format("val")).samples) == 1


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("labels.json", coco({}, width=640), "640 x 100"),
        ("labels.json", coco({"category_id": 9}), "category 9"),
        ("labels.json", coco({"bbox": []}), "not a COCO file"),
        ("annotations.xml", "<annotations><image/></annotations>", "export them as COCO"),
    ],
)
def test_labels_that_cannot_be_used_are_never_passed_over(write, name, content, cause):
    write("a.png")
    root = write(name, content)
    assert is_dataset(root)
    with pytest.raises(FileError, match=cause):
        read_dataset(root)


OUTLINES = {
    "obb": [10, 20, 20, 10, 35, 25, 50, 40, 40, 50],
    "detect": [10, 10, 50, 10, 50, 50, 10, 50, 10, 10],
}


def check_outline(dataset, task):
    sample = dataset.samples[0]
    assert dataset.task == task
    assert dataset.boxes(sample, "detect").xylwa[0] == pytest.approx([30, 30, 40, 40, 0], abs=0.01)
    if task == "obb":
        wanted = [30, 30, 42.43, 14.14, np.pi / 4]
        assert dataset.boxes(sample).xylwa[0] == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("task", OUTLINES)
def test_a_yolo_outline_gives_an_oriented_box_unless_it_is_an_upright_one(tmp_path, task):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((80, 80), np.uint8))
    (tmp_path / "a.txt").write_text(" ".join(map(str, [0, *np.divide(OUTLINES[task], 80)])))
    check_outline(read_dataset(tmp_path), task)


@pytest.mark.parametrize("box", [[], [10, 10, 40, 40]])
@pytest.mark.parametrize("task", OUTLINES)
def test_so_does_a_coco_polygon_with_or_without_its_box(tmp_path, task, box):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((60, 80), np.uint8))
    label = {"image_id": 0, "category_id": 1, "bbox": box, "keypoints": None}
    coco = {
        "images": [{"id": 0, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "fish"}],
        "annotations": [label | {"segmentation": [OUTLINES[task]]}],
    }
    (tmp_path / "labels.json").write_text(json.dumps(coco))
    check_outline(read_dataset(tmp_path), task)


@pytest.mark.parametrize(
    ("paths", "splits"),
    [
        ("train: images\nval: images/../images", ["train", "train"]),
        ("train: images/x\nval: images", ["train", "val"]),
        ("train: images/x\nval: images/y\ntest: images/y", ["train", "val"]),
    ],
)
def test_a_picture_named_by_two_splits_is_read_once(write, caplog, paths, splits):
    for name in ("x/a", "y/b"):
        write(f"images/{name}.png")
        write(f"labels/{name}.txt", BOX)
    dataset = read_dataset(write("data.yaml", f"{paths}\nnames: [pike]"))
    assert [sample.split for sample in dataset.samples] == splits
    assert "pictures in both" in caplog.text
