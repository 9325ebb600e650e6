"""The lifted program's header: from the container, the program header, or else a marked guess."""

from collections import defaultdict
from collections.abc import Iterable

from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.fields import RZ
from explorer.frontends.maxwell.program_header import ProgramHeader
from explorer.frontends.maxwell.table.movement import system_register_name
from explorer.guest.profiles import DRIVERS, STORAGE_RECORD_SIZE, STORAGE_SLOTS
from explorer.guest.shader import Shader
from explorer.ir.diagnostics import Diagnostic
from explorer.ir.program import Header, Stage

GUESSED_LOCAL_SIZE = (32, 1, 1)
GUESSED_SHARED_SIZE = 0x8000
GUESSED_LOCAL_MEMORY_SIZE = 0x1000
GUESSED_OUTPUT_VERTICES = 32
GUESSED_INPUT_VERTICES = 3
TESS_COORD = 0x2F0
CUDA_STACK_POINTER = (0, 0x20)
_DEKO3D_HANDLE_BYTES = 0xA0
"""Each stage's handles lie just in front of its storage slots."""
_NVN_SLOTS = range(8, 0x58, 2)


class Survey:
    """The reachable instructions by mnemonic, for questions about the shader as a whole."""

    def __init__(self, instructions: Iterable[Instruction]) -> None:
        self._by_mnemonic: dict[str, list[Instruction]] = defaultdict(list)
        for instruction in instructions:
            self._by_mnemonic[instruction.mnemonic].append(instruction)

    def all(self, *mnemonics: str) -> list[Instruction]:
        """With no mnemonic, every instruction."""
        lists = self._by_mnemonic
        return [each for mnemonic in mnemonics or lists for each in lists.get(mnemonic, ())]

    def has(self, *mnemonics: str) -> bool:
        return not self._by_mnemonic.keys().isdisjoint(mnemonics)

    def system_registers(self) -> set[str]:
        return {system_register_name(each["register"]) for each in self.all("S2R", "CS2R")}

    def constants(self) -> set[tuple[int, int]]:
        """The bank and offset of each constant that is read."""
        return {
            (each["bank"], each["bank_offset"] or each["offset"])
            for each in self.all()
            if "bank" in each
        }


class Settings:
    def __init__(self, shader: Shader, survey: Survey) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.program_header = ProgramHeader(shader.header) if shader.header else None
        self._survey = survey
        state, known = shader.state, self.program_header
        stage = shader.stage or state.stage or self._guess_stage()
        header = Header("maxwell", stage, shader.driver or self._guess_driver(stage))
        local_memory = state.local_memory_size or (known and known.local_memory_size) or 0
        if not local_memory and survey.has("LDL", "STL"):
            local_memory = GUESSED_LOCAL_MEMORY_SIZE
            self._guess("local-memory", f"local memory is taken to have {local_memory} bytes")
        header = header._replace(local_memory_size=local_memory)
        if stage == "compute":
            header = self._with_group(header, shader)
        elif stage == "geometry":
            header = self._with_primitives(header)
        elif stage == "tess_control":
            header = self._with_patch(header)
        elif stage == "fragment":
            header = header._replace(early_tests=bool(state.registers.get("early_fragment_tests")))
        self.header = header

    def _guess(self, what: str, message: str) -> None:
        self.diagnostics.append(Diagnostic("warning", f"guessed-{what}", None, message))

    def _guess_stage(self) -> Stage:
        survey = self._survey
        loads, stores, registers = survey.all("ALD"), survey.all("AST"), survey.system_registers()
        signs: list[tuple[Stage, bool, str]] = [
            ("fragment", survey.has("IPA", "KIL", "PIXLD"), "it interpolates or discards"),
            ("geometry", survey.has("OUT"), "it emits vertices"),
            (
                "tess_control",
                "SR_INVOCATION_ID" in registers or any(each["patch"] for each in stores),
                "it reads its invocation or writes patch values",
            ),
            (
                "tess_eval",
                survey.has("ISBERD")
                or any(each["patch"] or each["offset"] & ~4 == TESS_COORD for each in loads),
                "it reads a patch",
            ),
            ("vertex", bool(loads or stores), "it reads or writes attributes"),
            (
                "compute",
                any(name.startswith(("SR_TID", "SR_CTAID")) for name in registers)
                or survey.has("STG", "ST", "STS", "RED", "ATOM", "SUST", "SURED", "SUATOM", "BAR"),
                "it uses thread ids or memory, and no attributes",
            ),
            ("fragment", True, "it leaves results only in registers"),
        ]
        stage, reason = next((stage, reason) for stage, seen, reason in signs if seen)
        self._guess("stage", f"the stage is taken to be {stage}, because {reason}")
        return stage

    def _guess_driver(self, stage: Stage) -> str:
        """The convention that explains the most constant reads and texture slots."""
        constants = self._survey.constants()
        slots = {each["slot"] for each in self._survey.all() if "slot" in each}

        def storage_table(driver: str) -> range:
            start = (DRIVERS[driver].storage_table or {})[stage]
            return range(start, start + STORAGE_SLOTS * STORAGE_RECORD_SIZE)

        def records(driver: str) -> int:
            return sum(bank == 0 and offset in storage_table(driver) for bank, offset in constants)

        end = storage_table("deko3d").start
        handles = range(end - _DEKO3D_HANDLE_BYTES, end)
        deko3d = records("deko3d") + sum(4 * slot in handles for slot in slots)
        if any(each.is_form("B") for each in self._survey.all()):
            deko3d += sum(bank == 0 and offset in handles for bank, offset in constants)
        nvn = records("nvn") + sum(slot in _NVN_SLOTS for slot in slots)
        driver = "deko3d" if deko3d > nvn else "nvn"
        if stage == "compute" and any(map(_loads_stack_pointer, self._survey.all("MOV"))):
            driver = "cuda"
        self._guess("driver", f"the driver's conventions are taken to be those of {driver}")
        return driver

    def _with_group(self, header: Header, shader: Shader) -> Header:
        local_size, shared_size = shader.state.local_size, shader.state.shared_size or 0
        if local_size is None:
            local_size = GUESSED_LOCAL_SIZE
            self._guess(
                "local-size", "a group is taken to have {}x{}x{} threads".format(*local_size)
            )
        if not shared_size and self._survey.has("LDS", "STS", "ATOMS"):
            shared_size = GUESSED_SHARED_SIZE
            self._guess("shared-size", f"shared memory is taken to have {shared_size} bytes")
        return header._replace(local_size=local_size, shared_size=shared_size)

    def _with_primitives(self, header: Header) -> Header:
        known = self.program_header
        if known is None:
            message = f"the output is taken to be strips of {GUESSED_OUTPUT_VERTICES} vertices"
            self._guess("topology", message)
            return header._replace(output_vertices=GUESSED_OUTPUT_VERTICES)
        if known.passes_through:
            return header._replace(output_vertices=GUESSED_INPUT_VERTICES)
        return header._replace(
            output_topology=known.output_topology,
            output_vertices=max(known.most_output_vertices, 1),
            invocations=max(known.threads_per_primitive, 1),
        )

    def _with_patch(self, header: Header) -> Header:
        levels = {
            each["offset"] + 4 * word
            for each in self._survey.all("AST")
            if each["patch"] and each["a"] == RZ
            for word in range(each["words"] + 1)
        }
        domain = "triangles"
        if levels & {0x0C, 0x14}:
            domain = "quads"
        elif 0x04 in levels and not levels & {0x08, 0x10}:
            domain = "isolines"
        points = self.program_header.threads_per_primitive if self.program_header else 0
        if not points:
            points = 4 if domain == "quads" else 3
            self._guess("topology", f"a patch is taken to have {points} control points")
        return header._replace(tess_domain=domain, output_vertices=points)


def _loads_stack_pointer(move: Instruction) -> bool:
    return move["d"] == 1 and (move["bank"], move["bank_offset"]) == CUDA_STACK_POINTER
