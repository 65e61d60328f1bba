import struct
import zlib

import av
import numpy as np
import pytest
from PIL import Image

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.recording import open_pictures

ONE = 2**16


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, ONE, -ONE, 0), lambda picture: np.rot90(picture, -1)),
        ((0, -ONE, ONE, 0), np.rot90),
        ((-ONE, 0, 0, -ONE), lambda picture: np.rot90(picture, 2)),
        ((-ONE, 0, 0, ONE), np.fliplr),
    ],
)
def test_a_video_is_turned_as_a_player_turns_it(w, path, matrix, shown):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 255
    w.video(path, [picture] * 2, "libx264", "mp4")
    data = bytearray(path.read_bytes())
    struct.pack_into(">2i4x2i", data, data.index(b"tkhd") + 44, *matrix)
    path.write_bytes(data)
    for _, read in open_pictures(path).pictures():
        assert np.array_equal(read > 128, shown(picture) > 128)


@pytest.mark.parametrize(
    ("codec", "container"), [("libx264", "h264"), ("libx265", "hevc"), ("mjpeg", "mjpeg")]
)
def test_a_bare_stream_plays_at_the_given_rate(w, path, codec, container):
    if codec not in av.codecs_available:
        pytest.skip(f"this FFmpeg cannot write {container}")
    w.video(path, [np.full((64, 64), 10 * i, np.uint8) for i in range(8)], codec, container)
    recording = open_pictures(path, fps=4)
    assert [time_s for time_s, _ in recording.pictures()] == [i / 4 for i in range(8)]
    assert (recording.info().frames, recording.info().duration_s) == (8, 1.75)


def test_a_bare_stream_may_begin_between_key_frames(w, path):
    w.video(path, [np.full((64, 64), 10 * i, np.uint8) for i in range(8)], "libx264", "h264")
    whole = path.read_bytes()
    path.write_bytes(whole[whole.rindex(b"\0\0\0\1") :] + whole)
    assert len(list(open_pictures(path, fps=4).pictures())) == 8


def test_a_stack_of_pages_is_not_read_as_its_first(path):
    page = Image.new("L", (32, 32))
    page.save(path, "TIFF", save_all=True, append_images=[page.resize((8, 8))])
    assert next(open_pictures(path).pictures())[1].shape == (32, 32)
    page.save(path, "TIFF", save_all=True, append_images=[page.copy()])
    with pytest.raises(FileError, match="several pages"):
        next(open_pictures(path).pictures())


@pytest.mark.parametrize("side", [9_000, 20_000])
def test_a_huge_picture_is_refused_by_the_limit(path, side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    head = b"IHDR" + struct.pack(">2I5B", side, side, 8, 0, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(b"IDAT"))
    with pytest.raises(FileError, match="limit of 64 megapixels"):
        next(open_pictures(path).pictures())
