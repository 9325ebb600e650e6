"""Where code ends and where its blocks start, found by following every possible branch."""

from functools import cached_property

from explorer.frontends.maxwell.code import (
    ENTRY,
    Code,
    direct_target,
    following,
    instruction_address,
    is_never_taken,
    is_unconditional,
)
from explorer.frontends.maxwell.decoder import Instruction
from explorer.frontends.maxwell.jump_tables import (
    MOST_ENTRIES,
    SEARCH_BYTES,
    ConstantReader,
    array_starts,
    find_table,
    read_table,
    room_for,
    target_base,
)
from explorer.ir.diagnostics import Diagnostic

PUSHES = {
    "SSY": "SYNC",
    "PBK": "BRK",
    "PCNT": "CONT",
    "PRET": "RET",
    "PLONGJMP": "LONGJMP",
    "PEXIT": "EXIT",
}
"""Each instruction that pushes an address, and the one that goes there."""
CALLS = {"CAL", "JCAL"}
JUMPS = {"BRA", "JMP", "BRX", "JMX"}
TRANSFERS = {*JUMPS, *PUSHES.values()}
CONTROL = {*TRANSFERS, *CALLS, *PUSHES, "KIL", "BPT"}


class Extent:
    """`end` is the first address past the code, without its closing branch and padding."""

    def __init__(self, code: Code, read_constant: ConstantReader) -> None:
        self.code = code
        self.leaders = {ENTRY}
        self.cases: dict[int, dict[int, int]] = {}
        """For each indirect branch, the address that each value of its selector leads to."""
        self.diagnostics: list[Diagnostic] = []
        self._read_constant = read_constant
        self._seen: set[int] = set()
        self.tableless: dict[int, str] = {}
        """The indirect branches whose targets are guesses, and why."""
        self._last = 0
        self._entries_left = 64 * MOST_ENTRIES
        self._explore(ENTRY)
        if self.tableless:
            self._guess_targets()
        self.end, self.end_reason = self._find_end()

    @cached_property
    def _array_starts(self) -> list[tuple[int, int]]:
        return array_starts(self.code)

    def halts(self, instruction: Instruction) -> bool:
        """A trap ends the invocation, and so does a `KIL` with no code behind it."""
        if instruction.mnemonic == "BPT":
            return instruction.choice("kind") == "TRAP"
        return (
            instruction.mnemonic == "KIL"
            and is_unconditional(instruction)
            and self.code.is_self_branch(following(instruction.address))
        )

    def _explore(self, start: int) -> None:
        code, seen = self.code, self._seen
        pending = [start]
        while pending:
            address, last = pending.pop(), 0
            while address < code.size and address not in seen:
                instruction = code[address]
                if not instruction.word:
                    break
                seen.add(address)
                last = address
                if instruction.mnemonic in CONTROL and not is_never_taken(instruction):
                    targets = self._targets(instruction)
                    self.leaders.update(targets)
                    pending += targets
                    if self._ends_path(instruction):
                        break
                address = following(address)
            self._last = max(self._last, last)

    def _ends_path(self, instruction: Instruction) -> bool:
        transfers = instruction.mnemonic in TRANSFERS and is_unconditional(instruction)
        return transfers or self.halts(instruction)

    def _targets(self, instruction: Instruction) -> list[int]:
        if "target" in instruction:
            target = direct_target(instruction)
            return [instruction_address(target)] if self.code.holds(target) else []
        if instruction.mnemonic in JUMPS:
            return list(self._read_cases(instruction).values())
        return []

    def _read_cases(self, branch: Instruction) -> dict[int, int]:
        table = find_table(self.code, branch)
        selectors = []
        if table:
            most = min(table.length or room_for(table, self._array_starts), self._entries_left)
            self._entries_left -= min(most, MOST_ENTRIES)
            selectors = read_table(self.code, branch, table, most, self._read_constant)
        if not selectors:
            self.tableless[branch.address] = (
                f"the jump table at {table} is missing" if table else "no jump table was found"
            )
        elif table and table.length is None:
            message = f"the jump table at {table} has no bound in the code, so its end is a guess"
            self._warn(branch.address, message)
        base = target_base(branch)
        cases = {each: instruction_address(each + base & 0xFFFFFFFF) for each in selectors}
        self.cases[branch.address] = cases
        return cases

    def _guess_targets(self) -> None:
        """Code that nothing else reaches belongs to the innermost open switch in front of it."""
        open_switches: list[tuple[Instruction, int]] = []
        for instruction in self.code.between(ENTRY, self.code.size):
            address = instruction.address
            if address > self._last and self._closes_code(instruction):
                break
            while open_switches and open_switches[-1][1] <= address:
                open_switches.pop()
            if open_switches and address not in self._seen and instruction.word:
                self._add_guess(open_switches[-1][0], address)
            if address in self.tableless:
                merge, default = self._surroundings(instruction)
                open_switches.append((instruction, merge))
                if default:
                    self._add_guess(instruction, default)
        for address, reason in self.tableless.items():
            targets = ", ".join(map(hex, sorted(set(self.cases[address].values())))) or "none"
            self._warn(address, f"{reason}; guessed targets: {targets}")

    def _surroundings(self, branch: Instruction) -> tuple[int, int | None]:
        """Where a switch's arms meet again, and where its range check leads."""
        default = None
        for each in self.code.before(branch.address, SEARCH_BYTES):
            if "target" not in each or not self.code.holds(target := direct_target(each)):
                continue
            if each.mnemonic in PUSHES and target > branch.address:
                return instruction_address(target), default
            if each.mnemonic == "BRA" and not is_unconditional(each) and default is None:
                default = instruction_address(target)
        return self.code.size, default

    def _add_guess(self, branch: Instruction, address: int) -> None:
        # An entry may name the scheduling word in front of its instruction.
        for target in (address, address - 8):
            if instruction_address(target) == address:
                self.cases[branch.address][target - target_base(branch) & 0xFFFFFFFF] = address
        self.leaders.add(address)
        self._explore(address)

    def _warn(self, address: int, message: str) -> None:
        self.diagnostics.append(Diagnostic("warning", "guessed-branch-targets", address, message))

    def _closes_code(self, instruction: Instruction) -> bool:
        return not instruction.word or self.code.is_self_branch(instruction.address)

    def _find_end(self) -> tuple[int, str]:
        code, last = self.code, self._last
        after = following(last) if last else ENTRY
        padded = after >= code.size or code[after].mnemonic == "NOP"
        if last and padded and code.is_self_branch(last):
            return after, f"the last reachable instruction, at {last:#x}, branches to itself"
        for instruction in code.between(after, code.size):
            if self._closes_code(instruction):
                what = "the branch to itself" if instruction.word else "the zero word"
                address = instruction.address
                return address, f"{what} at {address:#x} lies behind all reachable code"
        return code.size, "the data ends"
