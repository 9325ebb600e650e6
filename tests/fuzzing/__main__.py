"""`python -m tests.fuzzing TARGET FOLDER [LIBFUZZER OPTION...]` searches with atheris.

It goes on after a failure. FOLDER keeps the corpus, and the shortest input for each kind.
"""

import hashlib
import pkgutil
import random
import re
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

import atheris

GUIDED_BY = {
    "containers": ("loaders",),
    "spirv": ("loaders",),
    "dumps": ("loaders",),
    "maxwell": ("frontends.maxwell",),
    "gcn": ("frontends.gcn",),
    "ir": ("ir.text", "passes"),
    "states": ("guest", "passes.gcn"),
    "settings": ("guest",),
}
"""Only these packages are instrumented, since that slows code down tenfold."""
LIMITS = ("-timeout=20", "-rss_limit_mb=1500")


def instrument(packages):
    for module in pkgutil.walk_packages(import_module("explorer").__path__, "explorer."):
        if module.name.removeprefix("explorer.").startswith(packages):
            import_module(module.name)
    modules = [each for name, each in sys.modules.items() if name[9:].startswith(packages)]
    for module in modules:
        owned = [v for v in vars(module).values() if getattr(v, "__module__", 0) == module.__name__]
        methods = [each for kind in owned if isinstance(kind, type) for each in vars(kind).values()]
        for function in {each for each in (*owned, *methods) if hasattr(each, "__code__")}:
            atheris.instrument_func(function)


def keep(data, failure, folder):
    places = re.findall(r'File "(.*)", line \d+, in (\w+)', failure)
    kind = places[-1], re.sub(r"\w*\d\w*", "", failure.splitlines()[-1])[:40]
    path = folder / f"failure-{hashlib.sha1(repr(kind).encode()).hexdigest()[:8]}"
    if not path.exists() or len(data) < path.stat().st_size:
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(failure, errors="replace")


def main(name, place, *options):
    from explorer.ir.diagnostics import InputError
    from tests.fuzzing.targets import TARGETS

    target, folder = TARGETS[name], Path(place)
    seeds, corpus = target.seeds(), folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    instrument(GUIDED_BY[name])

    def mutate(data, largest, seed):
        chance = random.Random(seed)
        if chance.random() < 0.25:
            return atheris.Mutate(data, largest)
        return target.damage(data, chance.choice(seeds), chance)[:largest]

    with tempfile.TemporaryDirectory() as scratch:

        def attempt(data):
            try:
                target.run(data, Path(scratch))
            except InputError:
                pass
            except Exception:
                keep(data, traceback.format_exc(), folder)

        arguments = [name, str(corpus), f"-artifact_prefix={folder}/", *LIMITS, *options]
        atheris.Setup(arguments, attempt, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
