"""Small passes that stand in for a user's."""

from explorer.engine.registry import Registry
from tests.ir_text import translation_of


def with_pass(text, run, state=None, approximate=False, then=()):
    """A translation in which `run` is the pass `mine`."""
    registry = Registry()
    registry.add_pass("mine", run, approximate=approximate)
    return translation_of(text, "mine", *then, state=state, registry=registry)


def turning(old, new, **attrs):
    """A pass that gives each instruction of one opcode another."""

    def run(editor, context):
        for inst in editor.walk(old):
            editor.rewrite(inst, f"{old.family} is {new.family}", new, *inst.args, **attrs)

    return run
