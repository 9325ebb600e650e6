"""The GCN front end, as `explorer.frontends.interface.FrontEnd` describes it."""

from collections.abc import Sequence
from functools import lru_cache

from explorer.frontends.gcn.decoder import decode
from explorer.frontends.gcn.fields import instruction_fields
from explorer.frontends.gcn.flow import Flow, find_flow
from explorer.frontends.gcn.lift.program import lift_program
from explorer.frontends.gcn.listing import guest_flow, list_words, make_listing
from explorer.frontends.gcn.pointers import Surroundings
from explorer.frontends.interface import GuestFlow, Lifted
from explorer.frontends.listing import Field, Listing
from explorer.guest.shader import Shader


def listing(shader: Shader) -> Listing:
    return make_listing(_flow(shader))


def flow_graph(shader: Shader) -> GuestFlow:
    return guest_flow(_flow(shader))


def lift(shader: Shader) -> Lifted:
    return lift_program(shader, _flow(shader))


def fields(raw: bytes) -> Sequence[Field]:
    return instruction_fields(decode(raw, 0))


def decode_words(raw: bytes) -> Listing:
    return list_words(raw)


def _flow(shader: Shader) -> Flow:
    state = shader.state
    surroundings = Surroundings(
        calls_fetch_shader=(shader.stage or state.stage) in (None, "vertex"),
        fetch_shader=shader.companions.get("fetch"),
        code_address=state.code_address,
        user_data=state.user_data or (),
        memory=state.memory,
    )
    return _find_flow(shader.code, surroundings)


_find_flow = lru_cache(maxsize=4)(find_flow)
