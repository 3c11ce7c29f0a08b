import gzip

import pytest

from rightseat.agents.errors import InputError
from rightseat.agents.tutor.mining import spmf
from rightseat.agents.tutor.mining.database import Database

TEXT = "1 40 -1 3 -1 -2\n0 -1 -1 3 1 -1 -2\n-2\n"
SEQUENCES = [[[1, 40], [3]], [[0], [], [3, 1]], []]


def read(tmp_path, *contents):
    paths = [tmp_path / f"{number}.txt" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return spmf.read_spmf(paths)


def columns(database):
    return database.items, [column.tolist() for column in database.index]


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.rstrip(),
        TEXT.replace("\n", " \r\n\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", " "),
        TEXT.replace(" ", "\t"),
        TEXT.replace(" ", "\N{NO-BREAK SPACE} "),
        TEXT.replace("-1 -2", "-2"),
        TEXT.replace("\n", " # 7 -1 -2\n"),
        f"@CONVERTED_FROM_TEXT\n@ITEM=1=mirror\n% 5 -1 -2\n{TEXT}",
        f"# Données de l'été\n{TEXT}".encode("cp1252"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        gzip.compress(TEXT.encode(), mtime=0),
    ],
    ids=lambda content: ascii(content[:30]),
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    assert columns(read(tmp_path, content)) == columns(Database.of(SEQUENCES))


def test_several_files_make_one_database(tmp_path):
    assert columns(read(tmp_path, TEXT, TEXT)) == columns(Database.of(SEQUENCES * 2))


def test_long_item_numbers_stay_exact(tmp_path):
    assert read(tmp_path, f"{10**18 - 1} -1 {10**18 - 2} -2").items == [10**18 - 2, 10**18 - 1]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no sequence"),
        ("# nothing\n", "no sequence"),
        (TEXT + "1 -1 2 -1", "line 4: the sequence does not end with -2"),
        ("1 2 3\n", "line 1: the sequence does not end with -2"),
        ("\n\n1 -3 -2\n", "line 3: '-3' is not"),
        ("1.5 -1 -2\n", "'1.5' is not"),
        ("1" * 19 + " -1 -2\n", "up to 18 digits"),
        ("Time,Speed\n0,31\n", "line 1: 'Time,Speed' is not"),
        ("<0> 1 -1 <1> 2 -1 -2\n", "<0> is a time stamp"),
        (b"\x89MCAP0\r\n" + bytes(range(256)), "neither text nor gzipped text"),
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "gzip data is damaged"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_fault_is_named_with_its_file_and_place(tmp_path, content, words):
    with pytest.raises(InputError) as caught:
        read(tmp_path, TEXT, content)
    assert "1.txt" in str(caught.value) and words in str(caught.value)


def test_a_folder_or_a_missing_file_is_refused(tmp_path):
    for path in (tmp_path, tmp_path / "absent.txt"):
        with pytest.raises(InputError, match="Give the path of an SPMF file"):
            spmf.read_spmf([path])


def test_the_size_limit_counts_unzipped_text_over_all_files(tmp_path, monkeypatch):
    monkeypatch.setattr(spmf, "MAX_MB", 1)
    half = gzip.compress((TEXT + " " * 2**19).encode())
    assert len(read(tmp_path, half)) == 3
    with pytest.raises(InputError, match=r"1\.txt: the input passes the limit of 1 MB"):
        read(tmp_path, half, half)
