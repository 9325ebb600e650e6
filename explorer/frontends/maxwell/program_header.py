"""The 0x50 bytes in front of a graphics shader's code."""

_TOPOLOGIES = {1: "points", 6: "line_strip", 7: "triangle_strip"}
_INTERPOLATIONS = (None, "flat", "perspective", "linear")
# The attribute addresses that have two bits of interpolation mode, and the byte where those start.
_INTERPOLATED = (
    (range(0x80, 0x280), 0x18),
    (range(0x280, 0x2A0), 0x38),
    (range(0x300, 0x3A0), 0x3C),
)


class ProgramHeader:
    def __init__(self, data: bytes) -> None:
        self._bits = int.from_bytes(data, "little")
        self.passes_through = bool(self._field(0x00, 24, 1))
        """A geometry shader that only sets attributes of the primitive, which goes on as it is."""
        self.local_memory_size = self._field(0x04, 0, 24) + self._field(0x08, 0, 24)
        self.threads_per_primitive = self._field(0x08, 24, 8)
        self.output_topology = _TOPOLOGIES.get(self._field(0x0C, 24, 4), "points")
        self.most_output_vertices = self._field(0x10, 0, 12)
        self.target_masks = [self._field(0x48, 4 * target, 4) for target in range(8)]
        self.writes_sample_mask = bool(self._field(0x4C, 0, 1))
        self.writes_depth = bool(self._field(0x4C, 1, 1))

    def _field(self, byte: int, low: int, width: int) -> int:
        return self._bits >> 8 * byte + low & (1 << width) - 1

    def generic_words(self) -> list[int]:
        """The addresses of the generic attribute words that a geometry shader reads or writes."""
        used = self._field(0x18, 0, 128) | self._field(0x36, 0, 128)
        return [0x80 + 4 * bit for bit in range(128) if used >> bit & 1]

    def interpolation(self, attribute: int) -> str | None:
        """How a fragment shader's input is interpolated; None if the header does not say."""
        for addresses, byte in _INTERPOLATED:
            if attribute in addresses:
                return _INTERPOLATIONS[self._field(byte, (attribute - addresses.start) // 4 * 2, 2)]
        return None
