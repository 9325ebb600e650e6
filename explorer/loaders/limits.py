"""What a file may ask of us. Each limit is far above what real shaders and caches need."""

LARGEST_CONTAINER = 4 << 30
"""Of a cache or a zip, which are read a piece at a time."""
LARGEST_FILE = 256 << 20
"""Of a file that is read whole."""
LARGEST_TEXT = 64 << 20
"""Of IR text or SPIR-V."""
LARGEST_CODE = 2 << 20
MOST_INSTRUCTIONS = 1_000_000
"""Of IR text or SPIR-V."""
LARGEST_MEMBER = 512 << 20
"""Of one file in a zip, unpacked."""
LARGEST_UNPACKED = 4 << 30
"""Of all the files in a zip and in the zips inside it."""
MOST_SHADERS = 500_000
MOST_STEPS = 1000
"""Of a folder of per-pass dumps."""
DEEPEST_NESTING = 3
LARGEST_GROUP = 2048
