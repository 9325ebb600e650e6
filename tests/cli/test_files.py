"""What commands do to the files around them, and files as people save them."""

import errno
from pathlib import Path

import pytest

from explorer.guest.profiles import Host, read_host
from explorer.guest.state import Region, State
from explorer.ir.diagnostics import InputError
from tests.loaders import builders
from tests.loaders.builders import GCN, SHADPS4_IR, SHADPS4_SYNTAX_LIST, VERTEX, load, write


@pytest.mark.parametrize(
    ("opened", "output"),
    [
        ("guest.toc#0", "guest.toc"),
        ("guest.toc#0", "guest.data"),
        ("vs_0x1_0.bin", "vs_0x1.fetch.bin"),
        ("steps/1.irprogram.txt", "steps/1.asl.txt"),
        ("steps", "steps/2.irprogram.txt"),
        ("vs_0x1_0.bin", "steps/../vs_0x1_0.bin"),
    ],
)
def test_no_file_that_was_read_is_written_to(command, tmp_path, opened, output):
    builders.ryujinx_cache(tmp_path, [(VERTEX, b"", 0)])
    files = {"vs_0x1_0.bin": GCN, "vs_0x1.fetch.bin": bytes.fromhex("002080be")}
    files |= {f"steps/{number}.irprogram.txt": SHADPS4_IR for number in (1, 2)}
    for name, content in (files | {"steps/1.asl.txt": SHADPS4_SYNTAX_LIST}).items():
        write(tmp_path, name, content)
    before = (tmp_path / output).read_bytes()
    run = command("report", tmp_path / opened, "-o", tmp_path / output)
    assert (run.status, "inputs are never written to" in run.err) == (2, True)
    assert (tmp_path / output).read_bytes() == before


def test_an_export_that_fills_the_disk_leaves_the_old_file(command, tmp_path, monkeypatch):
    def half_written(path, content):
        with path.open("wb") as stream:
            stream.write(content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    shader, output = write(tmp_path, "a.bin", VERTEX), write(tmp_path, "a.glsl", "earlier")
    monkeypatch.setattr(Path, "write_bytes", half_written)
    run = command("emit", shader, "-o", output)
    assert (run.status, "a.glsl: cannot write: No space" in run.err) == (2, True)
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [shader, output]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_may_have_comments_and_trailing_commas(tmp_path, encoding):
    text = '// é\r\n{"about": "a//b, }",\r\n"float64": false, // "int64": false\r\n}'
    assert read_host(write(tmp_path, "a.json", text.encode(encoding))) == Host(float64=False)


def test_an_error_behind_a_comment_keeps_its_place(tmp_path):
    with pytest.raises(InputError, match="line 2 column 11"):
        read_host(write(tmp_path, "a.json", '// one\n{"int64": no}'))


def test_ir_text_may_have_comments_in_a_code_page(command, tmp_path):
    run = command("ir", write(tmp_path, "a.ir", "return ; café\r\n".encode("cp1252")))
    assert (run.status, "return" in run.out) == (0, True)


def test_a_users_region_replaces_the_files_region_that_it_overlaps():
    initialised, zeroed = load(builders.GLOBALS).state.memory
    given = Region(initialised.address + 4, b"1234"), Region(zeroed.address - 4, b"1234")
    assert load(builders.GLOBALS, state=State(memory=given)).state.memory == (*given, zeroed)
