import tarfile
from io import BytesIO
from types import SimpleNamespace

import pytest

from pixelide.models.files import Entry, _read_file, overlay, read_folder
from pixelide.sandbox.archives import members, pack

FILES = {
    "empty": Entry(),
    "block": Entry(b"\xff" * 512, mode=0o755),
    "caf\udce9 \N{SNOWMAN}": Entry(b"x" * 513),
    "folder": Entry(kind="folder", mode=0o755),
    "folder/link": Entry(b"../" * 60, "link"),
    **{"\udcff" * length: Entry(b"long") for length in (99, 100, 101, 250)},
}


def test_tarfile_reads_what_is_packed():
    with tarfile.open(fileobj=BytesIO(pack(FILES, 1234))) as archive:
        assert archive.getnames() == sorted(FILES)
        for member in archive:
            entry = FILES[member.name]
            assert (member.mode, member.mtime, member.isdir()) == (entry.mode, 1234, entry.kind == "folder")
            content = archive.extractfile(member).read() if member.isfile() else member.linkname.encode()
            assert content == entry.content
    assert dict(members(pack(FILES, 1234))) == FILES


@pytest.mark.parametrize("damage", [lambda data: data[:1100], lambda data: b"c" + data[1:]])
def test_a_damaged_archive_is_refused(damage):
    with pytest.raises((ValueError, tarfile.TarError)):
        list(members(damage(pack({"a": Entry(b"x" * 1000)}, 0))))


def test_a_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    (tmp_path / "a").write_text("1")
    recent = read_folder(tmp_path)
    assert read_folder(tmp_path)["a"] is not recent["a"]
    monkeypatch.setattr("pixelide.models.files._SETTLED_NS", -(10**9))
    settled = read_folder(tmp_path)
    assert read_folder(tmp_path)["a"] is settled["a"]
    (tmp_path / "a").write_text("22")
    assert read_folder(tmp_path)["a"].content == b"22"


def test_files_of_one_size_and_time_are_told_apart_without_inodes(tmp_path):
    facts = SimpleNamespace(
        st_dev=0, st_ino=0, st_nlink=0, st_mode=0, st_size=1, st_mtime_ns=1, st_ctime_ns=1
    )
    for name in "ab":
        (tmp_path / name).write_text(name)
    entries = [_read_file(str(tmp_path / name), facts) for name in "ab"]
    assert [entry.content for entry in entries] == [b"a", b"b"]


def test_what_is_in_the_way_of_an_overlay_goes():
    base = {"a/b/c": Entry(), "ab": Entry(), "d": Entry(b"/etc", "link")}
    assert set(overlay(base, {"a": Entry(), "d/e/f": Entry()})) == {"a", "ab", "d/e/f"}
