"""Shader passes over a window, in the OpenGL 2.1 that PsychoPy itself uses."""

import ctypes
import weakref
from collections.abc import Mapping, Sequence

import numpy as np
from psychopy import visual
from psychopy.visual.shaders import compileProgram
from pyglet import gl

WHOLE_WINDOW = (-1.0, -1.0, 1.0, 1.0)

_VERTEX = """#version 120
varying vec2 norm;
void main() { norm = gl_Vertex.xy; gl_Position = vec4(norm, 0.0, 1.0); }
"""
_FRAGMENT_HEAD = """#version 120
#extension GL_ARB_shader_texture_lod : enable
varying vec2 norm;
uniform sampler2D image0, image1, image2;
"""
_SET_UNIFORM = {1: gl.glUniform1f, 2: gl.glUniform2f, 4: gl.glUniform4f}


class Texture:
    """A texture that is deleted with this object.

    Args:
        internal_format: OpenGL's name for how it is stored.
        width: In pixels.
        height: In pixels.
        values: One float a pixel, bottom row first.
    """

    def __init__(
        self, internal_format: int, width: int, height: int, values: np.ndarray | None = None
    ) -> None:
        name = gl.GLuint()
        gl.glGenTextures(1, ctypes.byref(name))
        self.name, self.width, self.height = name.value, width, height
        weakref.finalize(self, _release, gl.current_context.object_space, self.name)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.name)
        pixels = None if values is None else np.ascontiguousarray(values, np.float32).ctypes
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, internal_format, width, height, 0, gl.GL_LUMINANCE, gl.GL_FLOAT, pixels
        )
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_S, gl.GL_CLAMP_TO_EDGE)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_WRAP_T, gl.GL_CLAMP_TO_EDGE)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)


def _release(object_space: object, name: int) -> None:
    context = gl.current_context
    if context is not None and context.object_space is object_space:  # else it went with its window
        context.delete_texture(name)


class WindowCopy(Texture):
    """What has been drawn so far, copied within the GPU at the window's own bit depth.

    Args:
        win: The window.
        pyramid: Also keep ever smaller versions of it, for blurring.

    Attributes:
        pyramid_uniform: The value of `pyramid` in `blends.PYRAMID_BLUR`.
    """

    def __init__(self, win: visual.Window, *, pyramid: bool = False) -> None:
        deep = win.useFBO or max(win.bpc) > 8
        width, height = win.frameBufferSize
        super().__init__(gl.GL_RGB32F_ARB if deep else gl.GL_RGB8, int(width), int(height))
        self._pyramid = pyramid
        self.pyramid_uniform = self.width, self.height, max(self.width, self.height).bit_length() - 1, 0

    def capture(self) -> None:
        """Copy the window as it is now."""
        drawn_to = gl.GLint()
        gl.glGetIntegerv(gl.GL_DRAW_BUFFER, ctypes.byref(drawn_to))
        gl.glReadBuffer(drawn_to.value)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self.name)
        gl.glCopyTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, 0, 0, self.width, self.height)
        if self._pyramid:
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_NEAREST)
            gl.glGenerateMipmapEXT(gl.GL_TEXTURE_2D)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)


class Pass:
    """A fragment shader, drawn over part of a window.

    Args:
        win: The window.
        source: GLSL 1.20. It sees `norm`, its position in norm units, and textures as `image0` to `image2`.
    """

    def __init__(self, win: visual.Window, source: str) -> None:
        programs = vars(win).setdefault("_gazed_programs", {})  # a stimulus made for each trial compiles once
        if source not in programs:
            programs[source] = compileProgram(_VERTEX, _FRAGMENT_HEAD + source), {}
        self._win = win
        self._program, self._uniforms_as_set = programs[source]
        self._locations: dict[str, int] = {}
        gl.glUseProgram(self._program)
        for unit in range(3):
            gl.glUniform1i(self._location(f"image{unit}"), unit)
        gl.glUseProgram(0)

    def _location(self, name: str) -> int:
        if name not in self._locations:
            self._locations[name] = gl.glGetUniformLocation(self._program, name.encode())
        return self._locations[name]

    def draw(
        self,
        uniforms: Mapping[str, Sequence[float]],
        textures: Sequence[Texture | None] = (),
        bounds: Sequence[float] = WHOLE_WINDOW,
    ) -> None:
        """Lay the shader's colour over the window by its alpha, leaving PsychoPy's state as it was.

        Args:
            uniforms: The shader's inputs by name, each of one, two or four numbers.
            textures: Those that it sees as `image0` and on.
            bounds: Left, bottom, right and top, in norm units.
        """
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glUseProgram(self._program)
        for name, values in uniforms.items():
            if self._uniforms_as_set.get(name) != values:
                self._uniforms_as_set[name] = values
                _SET_UNIFORM[len(values)](self._location(name), *values)
        _bind(textures, True)
        gl.glRectf(*bounds)
        _bind(textures, False)
        gl.glUseProgram(0)
        if self._win.blendMode == "add":
            gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE)


def _bind(textures: Sequence[Texture | None], bound: bool) -> None:
    for unit, texture in enumerate(textures):
        if texture:
            gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture.name if bound else 0)
            gl.glActiveTexture(gl.GL_TEXTURE0)
