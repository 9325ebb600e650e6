import pytest

from explorer.engine.descriptors import info_json
from explorer.passes.shader_info import FLAGS, LISTS
from tests.ir_text import run_passes

RESOURCES = """
descriptor storage_buffer cbuf=0 offset=0
descriptor image cbuf=0 offset=16
%b = buffer_descriptor 0 {row=0}
%i = image_descriptor 0 {row=1}
"""

# For each fact: an instruction that sets it, what it is then, and a near miss that does not.
FACTS = [
    (
        "attribute_loads",
        "load_input {attribute=3, component=1}",
        ["3.y"],
        "load_output {attribute=3}",
    ),
    (
        "attribute_stores",
        "store_output 0 {attribute=position, component=3}",
        ["position.w"],
        "load_input {attribute=position}",
    ),
    ("output_loads", "load_output {attribute=layer}", ["layer"], "load_input {attribute=layer}"),
    (
        "system_values",
        "system_value {name=local_id, component=2}",
        ["local_id.z"],
        "load_input {attribute=0}",
    ),
    ("user_data", "user_data {register=5}", [5], "load_constant 0, 5"),
    ("patches", "load_input {attribute=patch2}", [2], "load_input {attribute=2}"),
    (
        "tess_outer_stores",
        "store_output 0 {attribute=tess_outer, component=3}",
        [3],
        "load_input {attribute=tess_outer}",
    ),
    (
        "tess_inner_stores",
        "store_output 0 {attribute=tess_inner, component=1}",
        [1],
        "store_output 0 {attribute=tess_outer}",
    ),
    ("shared_types", "load_shared 0 {bits=16}", [16], "load_local 0 {bits=16}"),
    ("shared_types", "store_shared 0, 0", [32], "store_local 0, 0"),
    ("shared_types", "store_shared.u64 0, 0", [64], "atomic_buffer.u64 %b, 0, 1 {operation=add}"),
    ("constant_reads", "load_pointer 0, 16", ["immediate"], "load_buffer %b, 16"),
    ("constant_reads", "load_pointer 0, R0", ["dynamic"], "load_buffer %b, R0"),
    ("fp16", "fconvert.f32.f16 1", True, "fadd 1, 1"),
    ("fp64", "flt.f64 1, 2", True, "iadd.u64 1, 1"),
    ("int64", "pack64 1, 2", True, "fadd.f64 1, 1"),
    ("storage_images", "image_read %i, x=0 {dim=1d}", True, "fetch %i, x=0 {dim=1d}"),
    ("gathers", "gather %i, x=0, y=0 {dim=2d}", True, "sample %i, x=0, y=0 {dim=2d}"),
    ("image_queries", "query_size %i {dim=2d}", True, "fetch %i, x=0 {dim=1d}"),
    ("discard", "discard true", True, "barrier"),
    ("derivatives", "ddy 1", True, "quad_shuffle 1 {lanes=0000}"),
    ("quad_shuffles", "quad_shuffle 1 {lanes=1032}", True, "shuffle 1, 2"),
    ("shuffles", "shuffle 1, 2", True, "quad_shuffle 1 {lanes=1032}"),
    ("ballot", "ballot true", True, "vote_any true"),
    ("ballot", "read_lane 1, 2", True, "shuffle 1, 2"),
    ("ballot", "read_first_lane 1", True, "copy 1"),
    ("ballot", "write_lane 1, 2, 3", True, "select true, 2, 3"),
    ("votes", "vote_all true", True, "ballot true"),
    ("lane_id", "system_value {name=lane_id}", True, "system_value {name=local_id}"),
    ("barriers", "barrier", True, "memory_barrier"),
    ("local_memory", "load_local 0", True, "load_shared 0"),
    ("global_memory", "load_global 0", True, "load_buffer %b, 0"),
    (
        "shared_atomics_64",
        "atomic_shared.u64 0, 1 {operation=add}",
        True,
        "atomic_shared 0, 1 {operation=add}",
    ),
    (
        "buffer_atomics_64",
        "atomic_buffer.s64 %b, 0, 1 {operation=min}",
        True,
        "atomic_shared.u64 0, 1 {operation=add}",
    ),
    (
        "buffer_float_min_max",
        "atomic_buffer.f32 %b, 0, 1 {operation=max}",
        True,
        "image_atomic.f32 %i, 1, x=0 {dim=1d, operation=max}",
    ),
    (
        "image_float_min_max",
        "image_atomic.f32 %i, 1, x=0 {dim=1d, operation=min}",
        True,
        "atomic_buffer.f32 %b, 0, 1 {operation=min}",
    ),
    (
        "float_add_atomics",
        "atomic_shared.f32 0, 1 {operation=add}",
        True,
        "atomic_shared 0, 1 {operation=add}",
    ),
    (
        "half_atomics",
        "atomic_shared 0, 1 {operation=add_halves}",
        True,
        "atomic_shared 0, 1 {operation=add}",
    ),
    (
        "wrapping_atomics",
        "atomic_shared 0, 1 {operation=increment}",
        True,
        "atomic_shared 0, 1 {operation=add}",
    ),
    ("pack_10_11_11", "pack_10_11_11 1, 2, 3", True, "unpack_10_11_11 1"),
    ("unpack_10_11_11", "unpack_10_11_11 1", True, "pack_10_11_11 1, 2, 3"),
    ("direct_memory_access", "load_pointer 0, 16", True, "load_global 0"),
]


def facts_with(instruction, head=RESOURCES):
    return run_passes(f"{head}\n{instruction} #99\nreturn", "shader-info").program.facts


@pytest.mark.parametrize(("name", "cause", "value", "_"), FACTS)
def test_a_fact_is_set_and_links_to_its_cause(name, cause, value, _):
    facts = facts_with(cause)
    assert info_json(facts)[name] == value
    assert [fact.values for fact in facts if fact.name == name] == [(99,)]


@pytest.mark.parametrize(("name", "_", "__", "near_miss"), FACTS)
def test_a_near_miss_does_not_set_it(name, _, __, near_miss):
    assert info_json(facts_with(near_miss))[name] in (False, [])


def test_every_fact_is_covered_above():
    assert {name for name, *_ in FACTS} == {*FLAGS, *LISTS}


@pytest.mark.parametrize(("row", "kind"), [(0, "immediate"), (1, "dynamic")])
def test_pointer_reads_still_count_once_they_go_through_the_translators_buffers(row, kind):
    head = f"descriptor flat_buffer\ndescriptor page_table\n%b = buffer_descriptor 0 {{row={row}}}"
    info = info_json(facts_with("load_buffer %b, 8", head))
    assert (info["constant_reads"], info["direct_memory_access"]) == ([kind], True)


def test_user_data_that_only_a_descriptor_reads_counts():
    head = (
        'descriptor sampler label=s words=[["load_pointer",["user_data",2],0],["user_data",7]] #99'
    )
    assert info_json(facts_with("barrier", head))["user_data"] == [2, 7]
