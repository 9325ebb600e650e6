"""What a file may ask of us. Each limit is far above what real shaders and caches need."""

LARGEST_CONTAINER = 4 << 30
LARGEST_FILE = 64 << 20
"""Of a file that is read whole; caches and zips are read a piece at a time."""
LARGEST_CODE = 8 << 20
LARGEST_MEMBER = 512 << 20
"""Of one file in a zip, unpacked."""
LARGEST_UNPACKED = 4 << 30
"""Of all the files in a zip and in the zips inside it."""
MOST_SHADERS = 1_000_000
DEEPEST_NESTING = 3


def size_text(size: int) -> str:
    return f"{size / (1 << 30):.3g} GiB" if size >= 1 << 30 else f"{size / (1 << 20):.4g} MiB"
