import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aqua_sensing.core.errors import FileError
from aqua_sensing.formats.tables import iter_table, read_table
from aqua_sensing.report.csv_table import CsvTable

REQUIRED = {"file": str, "depth_m": float}
OPTIONAL = {"start_s": float, "count": int}


def read(folder, text):
    path = folder / "tiers.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, REQUIRED, OPTIONAL)


@pytest.mark.parametrize(
    "text",
    [
        "file,depth_m\na b,0.2\nc,1.125\n",
        "\ufefffile,depth_m\r\na b,0.2\r\nc,1.125",
        "file,depth_m\ra b,0.2\rc,1.125\r",
        "sep=;\nFile;Depth (m);;\na b;0,2;;\n;;;\nc;1,125;;\n",
        "Pond 3, north side\n\n DEPTH_M \tnote\tfile\n0.2 m\tcalm, clear\ta b\n1.125\t\tc\n",
        '"file", "depthM"\n# first sweep\n"a b", "0,2"\nfile,depthM\nc,"1,125"\n',
        "file,depth_m\n,(m)\na b,0.2\nc,1.125\nTotal,1.325\n",
        ",file,depth_m\n,a b,2e-1\n,c,+1.125\n",
    ],
)
def test_ordinary_spellings_give_the_same_table(tmp_path, text):
    assert [(row["file"], row["depth_m"], row["start_s"]) for row in read(tmp_path, text)] == [
        ("a b", 0.2, None),
        ("c", 1.125, None),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", None, "needs a header row with file, depth_m"),
        ("title\nfile,depth_cm\na,20\n", 2, "has no column depth_m"),
        ("file,depth_m,Depth M\na,1,2\n", 1, "two columns called depth_m"),
        ("file,depth_m,start_min\na,1,2\n", 1, "call it start_s"),
        ("file,depth_m\n\na,deep\n", 3, "'deep', which is not a number"),
        ("file,depth_m\na,nan\n", 2, "not a number"),
        ("file,depth_m\na,1e999\n", 2, "not a number"),
        ("file,depth_m\na,20 cm\n", 2, "not a number"),
        ("file,depth_m\na,\n", 2, "nothing is entered under depth_m"),
        ("file,depth_m\na,0,2\n", 2, "decimal comma"),
        ("file;depth_m\na;1,250\n", 2, "could mean 1.25 or 1250"),
        ("file;depth_m;count\na;0,5;1.000\n", 2, "could mean 1 or 1000"),
        ("file,depth_m,count\na,1,2.5\n", 2, "not a whole number"),
        ('file,depth_m,note\na,1,"calm\nb,2,\nc,3,', 2, "never closed"),
        ("file,depth_m\n".encode("utf-16"), None, "UTF-8"),
    ],
)
def test_a_doubtful_table_names_line_and_cause(tmp_path, text, line, cause):
    with pytest.raises(FileError, match=cause) as raised:
        read(tmp_path, text)
    assert raised.value.line == line


def test_what_we_write_reads_back(tmp_path):
    names = ["=1+1.oculus", "-a.oculus", 'año; "b", c', "#3.oculus"]
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        CsvTable(file, list(REQUIRED)).add_columns(names, 1.125)
    assert [row["file"] for row in read_table(tmp_path / "t.csv", REQUIRED)] == names


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text('a1,;."\n\r\t -e\0#', max_size=40))
def test_any_text_gives_rows_or_a_file_error(tmp_path_factory, body):
    try:
        rows = read(tmp_path_factory.getbasetemp(), "file,depth_m\n" + body)
    except FileError as error:
        assert error.line
    else:
        assert all(row["file"] and isinstance(row["depth_m"], float) for row in rows)


def test_a_long_table_streams_but_is_not_listed(tmp_path, monkeypatch):
    path = tmp_path / "counts.csv"
    path.write_text("depth_m,count\n" + "0.5,12\n" * 20_000)
    tracemalloc.start()
    total = sum(row["count"] for row in iter_table(path, {"count": int}))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == 240_000
    assert peak_bytes < 2_000_000
    monkeypatch.setattr("aqua_sensing.formats.tables.MAX_LISTED_ROWS", 100)
    with pytest.raises(FileError, match="limit of 100"):
        read_table(path, {"count": int})
