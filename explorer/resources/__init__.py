"""Files that come with the package."""

from pathlib import Path

_HERE = Path(__file__).parent

ICON = _HERE / "shader-explorer.svg"
SAMPLES = _HERE / "samples"
"""Each shader has its state beside it, under the same stem."""
FIRST_SAMPLE = SAMPLES / "sampler_array_decals.dksh"
FIRST_STEP = "textures"
