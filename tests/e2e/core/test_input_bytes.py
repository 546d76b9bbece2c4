"""Files whose bytes are not the text that they seem: compressed, binary, or in another encoding."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pyarrow
import pytest

from product import mrctl, write_files


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        entry = tarfile.TarInfo("a")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


COMPRESSORS = {
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "lz4": lambda text: pyarrow.compress(text, "lz4", asbytes=True),
    "zip": lambda text: zipped({"logs/": b"", "logs/订单.csv": text, "__MACOSX/._a": b"\0"}),
}


def grep(name, pattern=".", *options):
    return mrctl("run", "grep", "-i", name, "-p", f"pattern={pattern}", *options)


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_compressed_file_is_read_whole_or_refused(tmp_path, rng, ending):
    numbers = [rng.randrange(10**9) for _ in range(60_000)]
    text = ("k,v\n" + "".join(f"a,{number}\n" for number in numbers)).encode()
    packed, name = COMPRESSORS[ending](text), f"a.csv.{ending.upper()}"
    write_files(tmp_path, {name: packed})
    assert grep(name, ".", "--split-size", "10K").output() == text
    total = mrctl("run", "aggregate", "-i", name, "-p", "compute=sum(v)")
    assert total.output() == b"%d\n" % sum(numbers)
    for damaged in [packed[:3], packed[: rng.randrange(20, len(packed))], packed[:-1], text]:
        write_files(tmp_path, {name: damaged})
        grep(name).assert_refused(1, name)


@pytest.mark.parametrize("ending", ["bz2", "xz", "lz4"])
def test_streams_that_were_joined_are_all_read(tmp_path, ending):
    compress = COMPRESSORS[ending]
    files = {"d/a": compress(b"a\n") + compress(b"b\n"), "d/b": compress(b""), "d/c": b""}
    write_files(tmp_path, {f"{name}.{ending}": content for name, content in files.items()})
    done = grep("d")
    assert done.output() == b"a\nb\n"
    assert f"d/c.{ending} has no bytes" in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("log.1", gzip.compress(b"a\n"), ".gz"),
        ("log", bz2.compress(b"a\n"), ".bz2"),
        ("log.txt", lzma.compress(b"a\n"), ".xz"),
        ("twice.gz", gzip.compress(gzip.compress(b"a\n")), "gzip"),
        ("logs.tar.gz", gzip.compress(tarred(b"a\n")), "unpack"),
        ("two.zip", zipped({"a": b"a\n", "b": b"b\n"}), "several"),
        ("book.xlsx", zipped({"xl/workbook.xml": b"a\n"}), "workbook"),
        ("book.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1a\n", ".xls"),
        ("t.parquet", b"PAR1\x15\x04a\n", "Parquet"),
        ("part.snappy", b"\0\0\0\2a\n", "Snappy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_known_binary_format_is_searched_as_text(tmp_path, name, content, advice):
    write_files(tmp_path, {name: content})
    grep(name, "a").assert_refused(1, name, advice)


def test_text_that_only_resembles_one_is_read(tmp_path):
    write_files(tmp_path, {"shop.com.br": "PAR1,BZh\n"})
    assert grep("shop.com.br").output() == b"PAR1,BZh\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16le", "utf-16be"])
def test_a_line_job_names_the_encoding_of_wide_text(tmp_path, encoding):
    write_files(tmp_path, {"in": "green tea 茶\n".encode(encoding)})
    grep("in", "tea").assert_refused(1, f"--encoding {encoding}")
    assert grep("in", "tea", "--encoding", encoding).output() == "green tea 茶\n".encode()


@pytest.mark.parametrize("pattern", ["苹果", r"\p{Han}", r"\x{82f9}"])
def test_a_pattern_past_ascii_needs_the_encoding(tmp_path, pattern):
    write_files(tmp_path, {"in": "pear\n苹果\n".encode("gbk")})
    grep("in", pattern).assert_refused(1, "in:2", "--encoding")
    assert grep("in", pattern, "--encoding", "gbk").output() == "苹果\n".encode()
    assert grep("in", "pear").output() == b"pear\n"


def test_an_ebcdic_page_is_not_cut_as_ascii(tmp_path):
    text = "".join(f"LINE {number}\n" for number in range(300))
    write_files(tmp_path, {"in": text.encode("cp037")})
    assert grep("in", ".", "--encoding", "cp937", "--split-size", 100).output() == text.encode()
