"""Compression and byte-order marks change nothing, and a stream that is not whole is an error."""

import bz2
import gzip
import lzma

import pytest
from support import DATA, rows, run

import fastlog

LOG = (DATA / "htcondor/eventlog/EventLog.1").read_bytes()
EVENTS = list(fastlog.scan(LOG))


def zstd(data):
    return pytest.importorskip("pyarrow").compress(data, "zstd", asbytes=True)


COMPRESSORS = {"gzip": gzip.compress, "xz": lzma.compress, "bzip2": bz2.compress, "zstd": zstd}
each_compression = pytest.mark.parametrize("name", COMPRESSORS)


@each_compression
def test_members_that_end_anywhere(name, tmp_path):
    members = [LOG[:3], b"", LOG[3:70_001], LOG[70_001:]]
    packed = b"".join(map(COMPRESSORS[name], members))
    (tmp_path / "log").write_bytes(packed)
    assert list(fastlog.scan(tmp_path)) == list(fastlog.scan(packed)) == EVENTS
    assert rows("-", "--agg", "n=count()", stdin=packed) == [{"n": len(EVENTS)}]


@each_compression
@pytest.mark.parametrize("kept", [9, 2000, -5, -1])
def test_a_cut_stream(name, kept, tmp_path):
    (tmp_path / "log").write_bytes(COMPRESSORS[name](LOG)[:kept])
    with pytest.raises(fastlog.FormatError, match=f"log: the {name} data is cut short"):
        list(fastlog.scan(tmp_path))


@each_compression
def test_a_corrupt_stream(name):
    packed = COMPRESSORS[name](LOG)
    done = run("query", "-", "--agg", "count()", stdin=packed[:40] + b"\xff" * 300 + packed[340:])
    assert (done.returncode, done.stdout) == (1, b"")
    assert f"<stdin>: the {name} data is corrupt".encode() in done.stderr


def test_zstd_with_the_longest_window():
    window, last_raw_block = bytes([0, (31 - 10) << 3]), (1 | 1000 << 3).to_bytes(3, "little")
    frame = b"\x28\xb5\x2f\xfd" + window + last_raw_block + b"x = 1\n***\n" * 100
    assert list(fastlog.scan(frame)) == [{"x": 1}] * 100


@each_compression
def test_text_after_the_stream_is_not_dropped(name):
    with pytest.raises(fastlog.FormatError, match=f"the {name} data is corrupt"):
        list(fastlog.scan(COMPRESSORS[name](LOG) + LOG))


def test_a_wrong_checksum():
    packed = gzip.compress(LOG, 0)
    with pytest.raises(fastlog.FormatError, match="corrupt"):
        list(fastlog.scan(packed.replace(b"Job submitted", b"Job submitteD", 1)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_byte_order_mark(encoding, compress, tmp_path):
    text = LOG.decode().replace("example", "exämplé𝄞")
    (tmp_path / "log").write_bytes(compress(("\ufeff" + text).encode(encoding)))
    assert list(fastlog.scan(tmp_path)) == list(fastlog.scan(text.encode()))


def test_parquet_from_a_pipe(tmp_path):
    fastlog.scan(LOG).write(tmp_path / "log.parquet")
    assert rows("-", stdin=(tmp_path / "log.parquet").read_bytes()) == rows(tmp_path / "log.parquet")
