"""GCN machine code from assembly, for tests.

llvm-mc encodes each line once, and assembled.txt keeps the result, so the tests run without it.
A new line is encoded by `LLVM_MC` (default `llvm-mc`) and added to that file: commit it too.
"""

import os
import re
import subprocess
from functools import cache
from pathlib import Path

STORE = Path(__file__).with_name("assembled.txt")
BRANCH = re.compile(r"(s_c?branch\w*) ([A-Za-z_]\w*)")


def assemble(source):
    """Assemble lines, split at newlines and `;`. `name:` is a label, `.long N` a raw word."""
    lines = [" ".join(line.split()) for line in re.split(r"[;\n]", source) if line.strip()]
    _store_missing([BRANCH.sub(r"\1 0", line) for line in lines if not _is_directive(line)])
    code, labels, branches = bytearray(), {}, {}
    for line in lines:
        if line.endswith(":"):
            labels[line[:-1]] = len(code)
        elif line.startswith(".long"):
            for word in line.removeprefix(".long").split(","):
                code += int(word, 0).to_bytes(4, "little")
        else:
            if branch := BRANCH.fullmatch(line):
                branches[len(code)] = branch[2]
            code += _stored()[BRANCH.sub(r"\1 0", line)]
    for at, label in branches.items():
        code[at : at + 2] = ((labels[label] - at - 4) // 4).to_bytes(2, "little", signed=True)
    return bytes(code)


def run_llvm_mc(lines):
    """For each line its bytes, or the assembler's complaint as a string."""
    command = [os.environ.get("LLVM_MC", "llvm-mc"), "-triple=amdgcn", "-mcpu=bonaire"]
    done = subprocess.run(
        [*command, "-show-encoding"], input="\n".join(lines) + "\n", capture_output=True, text=True
    )
    errors = {
        int(n): text for n, text in re.findall(r"<stdin>:(\d+):\d+: error: (.*)", done.stderr)
    }
    encoded = iter(re.findall(r"encoding: \[(.*)\]", done.stdout))
    return [
        errors.get(number) or bytes(int(byte, 16) for byte in next(encoded).split(","))
        for number in range(1, len(lines) + 1)
    ]


def _is_directive(line):
    return line.endswith(":") or line.startswith(".long")


@cache
def _stored():
    pairs = (line.split(" ", 1) for line in STORE.read_text().splitlines())
    return {text: bytes.fromhex(raw) for raw, text in pairs}


def _store_missing(lines):
    missing = [line for line in dict.fromkeys(lines) if line not in _stored()]
    if not missing:
        return
    for line, raw in zip(missing, run_llvm_mc(missing), strict=True):
        if isinstance(raw, str):
            raise ValueError(f"llvm-mc refuses {line!r}: {raw}")
        _stored()[line] = raw
        with STORE.open("a") as store:
            store.write(f"{raw.hex()} {line}\n")
