"""A loader whose files say how it is to fail."""

import os
import re
import time

from explorer.plugin import Loader, single


def load(source):
    order = source.data.removeprefix(b"FAULT ")
    print("a plugin's chatter")
    if order == b"hang":
        time.sleep(600)
    if order == b"spin":
        re.match("(a+)+b", "a" * 100)
    if order == b"dawdle":
        for _ in range(50):
            time.sleep(0.1)
            until = time.process_time() + 0.02
            while time.process_time() < until:
                pass
    if order == b"exit":
        os._exit(7)
    raise ZeroDivisionError(os.getpid())


def register(registry):
    registry.add_loader(Loader("faulty", single(load), signatures=(b"FAULT ",)))
