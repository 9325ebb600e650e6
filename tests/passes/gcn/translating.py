"""Takes assembly through the passes, and looks at what they made of it."""

from collections import Counter

from explorer.engine.translation import Translation
from explorer.execute.comparison import differing, has_results
from explorer.execute.interpreter import Options, interpret
from explorer.guest.shader import Shader
from explorer.guest.state import State
from tests.frontends.gcn.assembler import assemble

WAVE_WIDE = {"ballot", "lane_bit", "vote_any", "read_lane", "write_lane", "first_lane", "shuffle"}


def translate(source, stage="compute", state=None, driver="ps4", copy=None):
    """Every step, after checking that no pass raised or broke the IR."""
    companions = {"copy": assemble(copy)} if copy else {}
    shader = Shader("test", "gcn", assemble(source), stage, driver, state=state or State())
    translation = Translation(shader._replace(companions=companions), verify=True)
    translation.step()
    assert [f"{step.name}: {step.failure}" for step in translation.steps if step.failure] == []
    return translation


def final(translation):
    """The last program that is in SSA form."""
    return translation.step("shader-info").program


def families(program):
    return Counter(inst.op.family for inst in program)


def declined(translation, name):
    return " | ".join(each.reason for each in translation.step(name).journal.declined)


def codes(translation, severity):
    return [each.code for each in translation.step().diagnostics if each.severity == severity]


def first_change(translation):
    """The first step whose results are not those of the lifted IR; None if the last one's are."""
    shader = translation.shader

    def run(step):
        return interpret(step.program, shader.state, shader.code, Options(limit=50_000))

    lifted = run(translation.steps[0])
    assert has_results(lifted)
    assert not lifted.stopped

    def differs(step):
        world = run(step)
        return world.stopped or differing(lifted, world)

    if not differs(translation.steps[-1]):
        return None
    return next(step.name for step in translation.steps if differs(step))
