"""Runs jobs through OpenGL 4.5, without a window."""

import ctypes
import sys
from contextlib import ExitStack
from typing import Any

import glcontext
import numpy as np
from OpenGL import GL

from explorer.execute.host.job import (
    CLEARED,
    Abilities,
    Dispatch,
    DriverError,
    Image,
    Job,
    Outcome,
    Points,
    Range,
    TextureUse,
    Triangles,
)
from explorer.guest.formats import FORMATS

_TARGETS = {
    "1d": "1D", "1d_array": "1D_ARRAY", "2d": "2D", "2d_array": "2D_ARRAY", "3d": "3D",
    "cube": "CUBE_MAP", "cube_array": "CUBE_MAP_ARRAY", "buffer": "BUFFER",
}  # fmt: skip
_IRREGULAR_FORMATS = {
    "rgba8_srgb": ("SRGB8_ALPHA8", "RGBA", "UNSIGNED_BYTE"),
    "rgb10a2": ("RGB10_A2", "RGBA", "UNSIGNED_INT_2_10_10_10_REV"),
    "rgb10a2ui": ("RGB10_A2UI", "RGBA_INTEGER", "UNSIGNED_INT_2_10_10_10_REV"),
    "r11g11b10f": ("R11F_G11F_B10F", "RGB", "UNSIGNED_INT_10F_11F_11F_REV"),
    "d16": ("DEPTH_COMPONENT16", "DEPTH_COMPONENT", "UNSIGNED_SHORT"),
    "d32f": ("DEPTH_COMPONENT32F", "DEPTH_COMPONENT", "FLOAT"),
}
_WRAPS = {
    "repeat": "REPEAT", "mirror": "MIRRORED_REPEAT", "clamp": "CLAMP_TO_EDGE",
    "mirror_once": "MIRROR_CLAMP_TO_EDGE",
}  # fmt: skip
_COMPARISONS = {"less_equal": "LEQUAL", "greater_equal": "GEQUAL", "not_equal": "NOTEQUAL"}
_SWIZZLES = {"x": "RED", "y": "GREEN", "z": "BLUE", "w": "ALPHA", "1": "ONE"}
_COUNT_LANES = b"""#version 450
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_ARB_shader_ballot : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Answer { uint lanes; };
void main() { atomicMax(lanes, gl_SubGroupInvocationARB + 1u); }
"""


def _gl(name: str) -> Any:
    return getattr(GL, f"GL_{name.upper()}")


def _format(name: str) -> list[Any]:
    """The internal format, and the layout and the type of the data."""
    if name in _IRREGULAR_FORMATS:
        return [_gl(each) for each in _IRREGULAR_FORMATS[name]]
    widths, numeric = format = FORMATS[name]
    layout = ("RED", "RG", "RGB", "RGBA")[len(widths) - 1] + "_INTEGER" * format.is_integer
    if numeric == "float":
        type = "HALF_" * (widths[0] == 16) + "FLOAT"
    else:
        type = "UNSIGNED_" * (numeric[0] == "u") + {8: "BYTE", 16: "SHORT", 32: "INT"}[widths[0]]
    return [_gl(name), _gl(layout), _gl(type)]


def _pointer(data: bytes | ctypes.Array[ctypes.c_char]) -> ctypes.c_void_p:
    return ctypes.cast(ctypes.c_char_p(data) if isinstance(data, bytes) else data, ctypes.c_void_p)


class OpenGl:
    def __init__(self) -> None:
        is_linux = sys.platform == "linux"
        create = glcontext.get_backend_by_name("egl") if is_linux else glcontext.default_backend()
        self._context = create(mode="standalone", glversion=450)
        self._cleanup = ExitStack()
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)
        GL.glEnable(GL.GL_TEXTURE_CUBE_MAP_SEAMLESS)
        GL.glClipControl(GL.GL_LOWER_LEFT, GL.GL_ZERO_TO_ONE)
        # The first row is the top one here, which turns the winding round.
        GL.glFrontFace(GL.GL_CW)
        alignment = int(GL.glGetIntegerv(GL.GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT))
        self.abilities = Abilities(
            GL.glGetString(GL.GL_RENDERER).decode(), self._lanes(), alignment
        )

    def _lanes(self) -> int:
        answer = Range("storage", 0, 0, 0, 4)
        job = Job({"compute": _COUNT_LANES}, Dispatch((1, 1, 1)), [bytes(4)], [answer], [], [], [])
        try:
            return int.from_bytes(self.run(job).buffers[0], "little")
        except DriverError:
            return 1

    def run(self, job: Job) -> Outcome:
        with self._cleanup:
            self._use_program(job.shaders)
            buffers = [self._buffer(content) for content in job.buffers]
            for kind, number, buffer, offset, size in job.ranges:
                target = GL.GL_UNIFORM_BUFFER if kind == "uniform" else GL.GL_SHADER_STORAGE_BUFFER
                GL.glBindBufferRange(target, number, buffers[buffer], offset, size)
            for use in job.textures:
                self._bind_texture(use)
            images = [self._texture(image) for image in job.images]
            for number, index, format in job.image_uses:
                access = GL.GL_READ_WRITE, _format(format)[0]
                GL.glBindImageTexture(number, images[index][0], 0, True, 0, *access)
            targets = self._launch(job.launch)
            GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)
            return Outcome(
                [
                    _read_buffer(id, len(each))
                    for id, each in zip(buffers, job.buffers, strict=True)
                ],
                [_read_image(*ids, each) for ids, each in zip(images, job.images, strict=True)],
                [_read_image(*each) for each in targets],
            )

    def _create(self, kind: str, *arguments: int) -> int:
        ids = np.zeros(1, np.uint32)
        getattr(GL, f"glCreate{kind}")(*arguments, 1, ids)
        self._cleanup.callback(getattr(GL, f"glDelete{kind}"), 1, ids)
        return int(ids[0])

    def _use_program(self, shaders: dict[str, bytes]) -> None:
        program = GL.glCreateProgram()
        self._cleanup.callback(GL.glDeleteProgram, program)
        for stage, source in shaders.items():
            shader = GL.glCreateShader(_gl(f"{stage}_SHADER"))
            self._cleanup.callback(GL.glDeleteShader, shader)
            GL.glShaderSource(shader, source)
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise DriverError(GL.glGetShaderInfoLog(shader).decode(errors="replace"))
            GL.glAttachShader(program, shader)
        GL.glLinkProgram(program)
        if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
            raise DriverError(GL.glGetProgramInfoLog(program).decode(errors="replace"))
        GL.glUseProgram(program)

    def _buffer(self, content: bytes) -> int:
        buffer = self._create("Buffers")
        GL.glNamedBufferData(buffer, len(content), _pointer(content), GL.GL_DYNAMIC_READ)
        return buffer

    def _texture(self, image: Image) -> tuple[int, int]:
        """The texture, and the buffer behind it if it has one."""
        texture = self._create("Textures", _gl(f"TEXTURE_{_TARGETS[image.dim]}"))
        internal, *layout = _format(image.format)
        if image.dim == "buffer":
            buffer = self._buffer(image.levels[0])
            GL.glTextureBuffer(texture, internal, buffer)
            return texture, buffer
        axes = {"1d": (0,), "1d_array": (0, 2), "2d": (0, 1)}.get(image.dim, (0, 1, 2))
        allocated = [image.size[axis] for axis in (axes[:2] if image.dim == "cube" else axes)]
        getattr(GL, f"glTextureStorage{len(allocated)}D")(
            texture, len(image.levels), internal, *allocated
        )
        for level, data in enumerate(image.levels):
            box = *[0] * len(axes), *(image.level_size(level)[axis] for axis in axes)
            getattr(GL, f"glTextureSubImage{len(axes)}D")(
                texture, level, *box, *layout, _pointer(data)
            )
        for name in ("MIN", "MAG"):
            GL.glTextureParameteri(texture, _gl(f"TEXTURE_{name}_FILTER"), GL.GL_NEAREST)
        return texture, 0

    def _bind_texture(self, use: TextureUse) -> None:
        texture, sampler = self._texture(use.image)[0], use.sampler
        GL.glBindTextureUnit(use.number, texture)
        if use.image.dim == "buffer":
            return
        filters = ("NEAREST", "LINEAR")
        mip = f"_MIPMAP_{filters[sampler.mip == 'linear']}" * (sampler.mip != "none")
        settings = {
            "MAG_FILTER": filters[sampler.mag_linear],
            "MIN_FILTER": filters[sampler.min_linear] + mip,
            "COMPARE_MODE": "COMPARE_REF_TO_TEXTURE" if use.compares else "NONE",
            "COMPARE_FUNC": _COMPARISONS.get(sampler.compare, sampler.compare),
        }
        for axis, wrap in zip("STR", sampler.wrap, strict=True):
            settings[f"WRAP_{axis}"] = _WRAPS.get(wrap, "CLAMP_TO_BORDER")
        for channel, source in zip("RGBA", use.channels, strict=True):
            settings[f"SWIZZLE_{channel}"] = _SWIZZLES.get(source, "ZERO")
        for name, value in settings.items():
            GL.glTextureParameteri(texture, _gl(f"TEXTURE_{name}"), _gl(value))
        numbers = {"MIN_LOD": sampler.min_lod, "MAX_LOD": sampler.max_lod, "LOD_BIAS": sampler.bias}
        for name, number in numbers.items():
            GL.glTextureParameterf(texture, _gl(f"TEXTURE_{name}"), number)
        if FORMATS[use.image.format].is_integer:
            GL.glTextureParameterIuiv(texture, GL.GL_TEXTURE_BORDER_COLOR, list(sampler.border))
        else:
            GL.glTextureParameterfv(texture, GL.GL_TEXTURE_BORDER_COLOR, list(sampler.border))

    def _launch(self, launch: Dispatch | Points | Triangles) -> list[tuple[int, int, Image]]:
        if isinstance(launch, Dispatch):
            GL.glDispatchCompute(*launch.groups)
            return []
        arrays = self._create("VertexArrays")
        GL.glBindVertexArray(arrays)
        if isinstance(launch, Triangles):
            targets = self._bind_targets(launch)
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, launch.vertices)
            return targets
        for location, content in launch.attributes.items():
            GL.glEnableVertexArrayAttrib(arrays, location)
            GL.glVertexArrayAttribFormat(arrays, location, 4, GL.GL_FLOAT, False, 0)
            GL.glVertexArrayVertexBuffer(arrays, location, self._buffer(content), 0, 16)
        self._bind_targets(Triangles(0, 1, (1, 1), 1, False))
        GL.glDrawArrays(GL.GL_POINTS, 0, launch.vertices)
        return []

    def _bind_targets(self, launch: Triangles) -> list[tuple[int, int, Image]]:
        framebuffer, side = self._create("Framebuffers"), launch.side
        colours = [GL.GL_COLOR_ATTACHMENT0 + n for n in range(launch.targets)]
        targets = []
        for attachment in colours + [GL.GL_DEPTH_ATTACHMENT] * launch.has_depth:
            format = "rgba32f" if attachment in colours else "d32f"
            cleared = np.full(side * side * len(FORMATS[format].widths), CLEARED, np.float32)
            image = Image("2d", format, (side, side, 1), (cleared.tobytes(),))
            targets.append((*self._texture(image), image))
            GL.glNamedFramebufferTexture(framebuffer, attachment, targets[-1][0], 0)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
        GL.glDrawBuffers(len(colours), colours)
        GL.glViewport(0, 0, side, side)
        GL.glScissor(0, 0, *launch.pixels)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthFunc(GL.GL_ALWAYS)
        return targets


def _read_buffer(buffer: int, size: int) -> bytes:
    content = ctypes.create_string_buffer(size)
    GL.glGetNamedBufferSubData(buffer, 0, size, _pointer(content))
    return content.raw


def _read_image(texture: int, buffer: int, image: Image) -> bytes:
    size = len(image.levels[0])
    if buffer:
        return _read_buffer(buffer, size)
    content = ctypes.create_string_buffer(size)
    _, layout, type = _format(image.format)
    GL.glGetTextureImage(texture, 0, layout, type, size, _pointer(content))
    return content.raw
