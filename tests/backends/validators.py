"""Khronos's own tools, as the judges of emitted code."""

import subprocess

from explorer.backends.emit import emit

_STAGES = {
    "vertex": "vert", "tess_control": "tesc", "tess_eval": "tese", "geometry": "geom",
    "fragment": "frag", "compute": "comp",
}  # fmt: skip


def tool(*line, input=b""):
    done = subprocess.run(line, input=input, capture_output=True, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-2000:]
    return done.stdout


def assert_valid(programs, folder):
    """Returns the codes of the diagnostics. glslang starts slowly, so it gets all files at once."""
    files, codes = [], set()
    for number, program in enumerate(programs):
        glsl, spirv = emit(program, "glsl"), emit(program, "spirv")
        tool("spirv-val", "--target-env", "vulkan1.3", "-", input=spirv.content)
        files.append(folder / f"{number}.{_STAGES[program.header.stage]}")
        files[-1].write_bytes(glsl.content)
        codes.update(each.code for each in (*glsl.diagnostics, *spirv.diagnostics))
    tool("glslangValidator", *files)
    return codes


def glsl_of(program):
    return emit(program, "glsl").content.decode()


def main_of(program):
    """The statements of main, without their indentation."""
    return [line.strip() for line in glsl_of(program).partition("void main() {\n")[2].splitlines()][
        :-1
    ]
