import numpy as np

from aqua_sensing.core.copies import find_copies

LOG = np.random.default_rng(0).bytes(200_000)


def written(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in contents]


def test_whole_and_cut_copies_are_found_but_not_a_log_that_only_starts_alike(tmp_path):
    contents = {"a (1).log": LOG, "a.log": LOG, "b": LOG[:150_000], "c": LOG[:-1] + b"?"}
    copy, original, cut, _ = paths = written(tmp_path, contents)
    copies = find_copies(paths)
    assert (set(copies), copies[copy]) == ({copy, cut}, original)


def test_a_renamed_bag_is_a_copy(tmp_path):
    parts = {"a/a_0.mcap": LOG, "a/metadata.yaml": b"a", "b/b_0.mcap": LOG, "b/metadata.yaml": b"b"}
    written(tmp_path, parts)
    assert find_copies([tmp_path / "a", tmp_path / "b"]) == {tmp_path / "b": tmp_path / "a"}
