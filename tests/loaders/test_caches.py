import random
import struct
import zipfile

import pytest

from explorer.engine.settings import Settings
from explorer.ir.diagnostics import InputError
from explorer.loaders.base import Hints
from explorer.loaders.builtin import BUILTIN_LOADERS
from explorer.loaders.opening import load_shader
from tests.corpus import case
from tests.loaders import builders
from tests.loaders.builders import (
    COMPUTE,
    FRAGMENT,
    GCN,
    GEOMETRY,
    RYUJINX,
    VERTEX,
    listed,
    load,
    words,
    write,
    yuzu_cache,
    yuzu_record,
    yuzu_stage,
    zipped,
)

GRAPHICS = yuzu_stage(0, VERTEX), yuzu_stage(3, GEOMETRY), yuzu_stage(4, FRAGMENT)
DISPATCH = yuzu_record(yuzu_stage(5, COMPUTE), key_size=24)
STAGES = ["vertex", "geometry", "fragment"]


@pytest.mark.parametrize(
    ("version", "key_size"), [(11, 1032), (10, 624), (18, 1056), (15, 624), (99, 700), (11, 1200)]
)
def test_a_yuzu_cache_is_read_whatever_its_key_size(tmp_path, version, key_size):
    draw = yuzu_record(*GRAPHICS, key_size=key_size)
    path = write(tmp_path, "a.bin", yuzu_cache(draw, DISPATCH, draw, draw, version=version))
    assert [row.stage for row in listed(path)] == [*STAGES, "compute", *STAGES, *STAGES]
    geometry, compute = load(f"{path}#5"), load(f"{path}#3")
    assert geometry.header + geometry.code == GEOMETRY
    assert (compute.code, compute.driver) == (COMPUTE, "nvn")
    assert (compute.state.local_size, compute.state.shared_size) == ((8, 4, 2), 1024)


def test_recorded_constants_and_textures_are_state_and_the_rest_stays_unknown(tmp_path):
    stage = yuzu_stage(4, FRAGMENT, [(7, 7), (9, 5)], [(7, 39)], [(2, 0x20, 7)])
    state = load(write(tmp_path, "a.bin", yuzu_cache(yuzu_record(stage)))).state
    assert (state.constant_word(2, 0x20), state.constant_word(2, 0x1C)) == (7, None)
    buffer, cube = state.texture_for(7), state.texture_for(9)
    assert (buffer.type, buffer.format, buffer.format_known) == ("buffer", "r32f", True)
    assert (cube.type, cube.format_known) == ("cube", False)


def test_a_recorded_jump_table_leaves_no_branch_to_guess(tmp_path):
    kernel = load(case("nv_switch_loops", "maxwell.cubin").binary)
    table = struct.iter_unpack("<I", kernel.state.constant_buffers[2])
    recorded = [(2, 4 * index, word) for index, (word,) in enumerate(table)]

    def codes(constants):
        record = yuzu_record(yuzu_stage(5, kernel.code, constants=constants), key_size=24)
        path = write(tmp_path, "a.bin", yuzu_cache(record))
        return {each.code for each in Settings().open(str(path)).steps[0].diagnostics}

    assert codes([]) - codes(recorded) == {"guessed-branch-targets"}


@pytest.mark.parametrize("offset", [0, 4 + 7, 4 + 64], ids=["count", "code size", "stage"])
def test_a_damaged_yuzu_record_is_named_and_those_behind_it_are_found(tmp_path, offset):
    draw = yuzu_record(*GRAPHICS)
    broken = draw[:offset] + b"\xee" + draw[offset + 1 :]
    path = write(tmp_path, "a.bin", yuzu_cache(draw, broken, DISPATCH, draw))
    rows = listed(path)
    assert [row.stage for row in rows] == [*STAGES, None, "compute", *STAGES]
    with pytest.raises(
        InputError, match=rf"#3 \(pipeline 1\): the record at byte {12 + len(draw)}"
    ):
        load(rows[3].location)


def test_a_small_damaged_record_is_not_taken_for_part_of_a_key(tmp_path):
    draw = yuzu_record(*GRAPHICS)
    rows = listed(write(tmp_path, "a.bin", yuzu_cache(draw, b"\xee" + DISPATCH[1:], draw)))
    assert [row.stage for row in rows] == [*STAGES, None, *STAGES]


def test_a_truncated_yuzu_cache_keeps_its_whole_records(tmp_path):
    rows = listed(write(tmp_path, "a.bin", yuzu_cache(DISPATCH, yuzu_record(*GRAPHICS))[:-2000]))
    assert [row.stage for row in rows] == ["compute", None]
    assert "truncated" in rows[1].problem


@pytest.mark.parametrize("name", ["guest.toc", "guest.data"])
@pytest.mark.parametrize("number", range(4))
def test_ryujinxs_own_cache_holds_what_it_dumped(name, number):
    shader = load(f"{RYUJINX}/cache/{name}#{number}")
    dumped = RYUJINX / f"Dumps01/Full/Shader{number + 1:04}.bin"
    assert shader.header + shader.code == dumped.read_bytes()


@pytest.mark.parametrize("method", range(3), ids=["stored", "deflate", "brotli"])
def test_every_packing_method_is_read(tmp_path, method):
    large = VERTEX + random.Random(1).randbytes(20_000)
    path = builders.ryujinx_cache(tmp_path, [(large, words(5), method), (COMPUTE, b"", method)] * 2)
    vertex, compute = load(f"{path}#2"), load(f"{path}#1")
    assert (vertex.header + vertex.code, vertex.state.constant_buffers) == (large, {1: words(5)})
    assert (compute.code, compute.stage) == (COMPUTE, "compute")


def test_the_shared_files_give_a_compute_shader_its_sizes(tmp_path):
    path = builders.ryujinx_cache(tmp_path, [(VERTEX, b"", 2), (COMPUTE, b"", 2)])
    draw = builders.packed(words(2, 0, 0) + b"\0GFXS" + words(40) + bytes(40), 2)
    sizes = words(0, 1, 0) + b"\1COMS" + words(24, 16, 4, 2, 32, 2048, 0)
    write(tmp_path, "shared.data", draw + builders.packed(sizes, 2))
    offsets = struct.pack("<3Q", 0, 1 << 63, len(draw))
    write(tmp_path, "shared.toc", b"TOCS".ljust(32, b"\0") + offsets)
    state = load(f"{path}#1").state
    assert (state.local_size, state.local_memory_size, state.shared_size) == ((16, 4, 2), 32, 2048)
    assert [row.name.split()[0] for row in listed(tmp_path)] == ["guest.toc#0", "guest.toc#1"]


def test_a_damaged_ryujinx_entry_costs_that_entry_alone(tmp_path):
    path = builders.ryujinx_cache(
        tmp_path, [(VERTEX, b"", 2), (FRAGMENT, b"", 2), (COMPUTE, b"", 2)]
    )
    data = (tmp_path / "guest.data").read_bytes()
    write(tmp_path, "guest.data", data[:1] + b"\xff" * 40 + data[41:-100])
    write(tmp_path, "guest.toc", path.read_bytes() + bytes(5))
    assert load(f"{path}#1").stage == "fragment"
    for number in (0, 2, 3):
        with pytest.raises(InputError, match=f"guest.toc#{number}.*damaged"):
            load(f"{path}#{number}")


def test_a_large_cache_is_read_again_once_it_has_grown(tmp_path):
    path = write(tmp_path, "a.bin", yuzu_cache(DISPATCH * 200))
    assert load(f"{path}#199").stage == "compute"
    write(tmp_path, "a.bin", yuzu_cache(DISPATCH * 199, yuzu_record(*GRAPHICS)))
    assert load(f"{path}#199").stage == "vertex"


def test_a_zip_opens_as_the_folder_would_with_zips_and_caches_inside(tmp_path):
    cache = {f"cache\\{each.name}": each.read_bytes() for each in (RYUJINX / "cache").iterdir()}
    inner = zipped({"vulkan.bin": yuzu_cache(DISPATCH, DISPATCH)}, zipfile.ZIP_STORED)
    dumps = {"dumps/vs_0x1f_0.bin": GCN, "dumps/vs_0x1f.fetch.bin": b"fetch"}
    others = {"log.txt": "junk", "__MACOSX/._a.bin": "junk", "more.zip": inner, "z.bin": "junk"}
    path = write(tmp_path, "report.zip", zipped(cache | dumps | others))
    rows = listed(path)
    assert [row.isa for row in rows] == [*["maxwell"] * 4, "gcn", "maxwell", "maxwell", None]
    assert rows[6].name == "report.zip#6 more.zip vulkan.bin pipeline 1"
    assert load(f"{path}#0").stage == "vertex"
    assert load(f"{path}#4").companions == {"fetch": b"fetch"}
    assert load(f"{path}#6").code == COMPUTE
    with pytest.raises(InputError, match=r"report.zip#7 \(z.bin\): not a known shader format"):
        load(f"{path}#7")
    assert [each.name for each in tmp_path.iterdir()] == ["report.zip"]


def test_a_damaged_member_costs_that_member_alone(tmp_path):
    data = bytearray(zipped({"a.ash": COMPUTE, "b.ash": COMPUTE}, zipfile.ZIP_STORED))
    data[600] ^= 1
    first, second = listed(write(tmp_path, "a.zip", data))
    assert "CRC" in first.problem
    assert load(second.location).code == COMPUTE


def test_a_listed_member_loads_without_reading_the_rest_of_its_zip(tmp_path, monkeypatch):
    inner = zipped({"a.ash": COMPUTE, "b.bin": VERTEX})
    path = write(tmp_path, "a.zip", zipped({"a.ash": COMPUTE, "b.zip": inner, "c.ash": COMPUTE}))
    row, opened, unpack = listed(path)[2], set(), zipfile.ZipFile.open
    shrunk = zipped({"a.ash": COMPUTE})

    def noted(archive, member):
        opened.add(member.filename)
        return unpack(archive, member)

    monkeypatch.setattr(zipfile.ZipFile, "open", noted)
    shader = load_shader(row.location, Hints(), BUILTIN_LOADERS, row.member)
    assert (shader.header + shader.code, shader.files) == (VERTEX, {path})
    assert ("b.zip" in opened, "c.ash" in opened) == (True, False)
    write(tmp_path, "a.zip", shrunk)
    with pytest.raises(InputError, match="has changed since it was listed"):
        load_shader(row.location, Hints(), BUILTIN_LOADERS, row.member)


def test_a_folder_passes_over_control_sections_and_no_shader_that_is_named_like_one(tmp_path):
    control, code = builders.nvn_sections(FRAGMENT, 1)
    files = {"a_code.bin": code, "a_control.bin": control, "b.data": VERTEX}
    for name, content in (files | {"flow_control.bin": VERTEX}).items():
        write(tmp_path, name, content)
    assert [row.name for row in listed(tmp_path)] == ["a_code.bin", "b.data", "flow_control.bin"]


def test_ryujinxs_bare_dump_finds_its_header_from_inside_its_folder(monkeypatch):
    monkeypatch.chdir(RYUJINX / "Dumps01/Code")
    full = (RYUJINX / "Dumps01/Full/Shader0002.bin").read_bytes()
    assert load("Shader0002.bin").header == full[:0x50]
