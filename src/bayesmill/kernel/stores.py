"""Finds the parameters that a compiled function may write through, by tracing each store's address back in LLVM's IR.

Numba's read-only array types would refuse such stores too. But then each mix of read-only and writable arguments
would be compiled apart, and two named tuples that differ only in that could not share a variable. LLVM's own
`readonly` attribute is not enough either: it is lost once an address becomes an integer, as strided arrays' do.
"""

import re
from collections.abc import Iterator
from typing import Any

# llvmlite joins attributes into one string, and lists those of a function's parameters among its own.
_FUNCTION_ONLY_READS = re.compile(rb"memory\((none|read|argmem: read)\)")
_PARAMETER_IS_ONLY_READ = re.compile(rb"readonly|readnone")
_VECTOR_LOAD = re.compile(r"llvm\.(masked|vp)\.(gather|load|expandload)")
_HOLDS_ADDRESS = re.compile(r"ptr|i64|i128")


def stored_parameters(function: Any) -> set[int]:
    """The places of the parameters of an llvmlite function through which it, or what it calls, may write."""
    if _FUNCTION_ONLY_READS.search(b" ".join(function.attributes)):
        return set()
    parameters = list(function.arguments)
    if function.is_declaration:
        attributes = (b" ".join(value.attributes) for value in parameters)
        return {place for place, own in enumerate(attributes) if not _PARAMETER_IS_ONLY_READ.search(own)}

    # An operand equals the instruction that it names, but only the instruction can be inspected.
    instructions = {instruction: instruction for block in function.blocks for instruction in block.instructions}
    pending = [value for instruction in instructions for value in _stored_operands(instruction, function.module)]
    reached = set()
    while pending:
        if (value := pending.pop()) not in reached:
            reached.add(value)
            if value in instructions:
                pending += _address_operands(instructions[value])
    return {place for place, parameter in enumerate(parameters) if parameter in reached}


def _stored_operands(instruction: Any, module: Any) -> Iterator[Any]:
    match instruction.opcode:
        case "store" | "atomicrmw" | "cmpxchg":
            yield from instruction.operands  # the value too: an address that is put in memory can no longer be traced
        case "call":
            *arguments, callee = instruction.operands
            yield from (arguments[place] for place in stored_parameters(module.get_function(callee.name)))


def _address_operands(instruction: Any) -> list[Any]:
    """The operands from which the instruction's result may inherit an address."""
    operands = list(instruction.operands)
    is_load = instruction.opcode == "load" or (instruction.opcode == "call" and _VECTOR_LOAD.match(operands[-1].name))
    if is_load or not _HOLDS_ADDRESS.search(str(instruction.type)):
        return []
    return operands[:1] if instruction.opcode == "getelementptr" else operands
