"""The instructions that Numba cannot reach by itself: x86's dot products of small integers."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic


class Instruction(NamedTuple):
    """It multiplies the digits of two 32-bit words in each lane, and sums the products."""

    name: str
    digit: Any
    lanes: int
    rows: int  # of a block of sums, which is two vectors wide and must stay in the registers


VNNI = Instruction("llvm.x86.avx512.vpdpbusd.512", np.uint8, lanes=16, rows=8)
AVX512 = Instruction("llvm.x86.avx512.pmaddw.d.512", np.int16, lanes=16, rows=8)
AVX2 = Instruction("llvm.x86.avx2.pmadd.wd", np.int16, lanes=8, rows=4)


def _features() -> dict[str, bool]:
    """Empty when Numba has been told to compile for another processor, or not at all."""
    told = (getattr(config, name) for name in ("CPU_NAME", "CPU_FEATURES", "DISABLE_JIT"))
    x86 = binding.get_process_triple().startswith("x86_64") and vars(config)["ENABLE_AVX"]
    return binding.get_host_cpu_features() if x86 and not any(told) else {}


def _fastest() -> Instruction:
    if _features().get("avx512vnni"):
        return VNNI
    return AVX512 if _features().get("avx512bw") else AVX2


AVAILABLE = bool(_features().get("avx2"))
INSTRUCTION = _fastest()
ROWS, COLUMNS = INSTRUCTION.rows, 2 * INSTRUCTION.lanes


def _add_dot(builder: Any, total: Any, a: Any, b: Any) -> Any:
    """total + a·b in each lane. VNNI takes b's digits as signed and a's as unsigned."""

    def call(*arguments: Any) -> Any:
        kind = ir.FunctionType(total.type, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(builder.module, kind, INSTRUCTION.name)
        return builder.call(function, arguments)

    if INSTRUCTION is VNNI:
        return call(total, a, b)
    halves = ir.VectorType(ir.IntType(16), 2 * INSTRUCTION.lanes)
    return builder.add(total, call(builder.bitcast(a, halves), builder.bitcast(b, halves)))


def _prefetch(builder: Any, pointer: Any) -> None:
    """Ask memory for a cache line, and go on without waiting. No address can make this fail."""
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    to_read, second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
    arguments = (address, to_read, second_level, as_data)
    kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), arguments)


def _multiply_words(
    typing: Any, left: Any, places: Any, count: Any, right: Any, out: Any, at: Any, ahead: Any
) -> Any:
    """out[r, at + c] = Σₖ left[r, k] · right[places[r, k], c] over k < count.

    Where `places` is None it is k itself, and each load from `right` then serves all the rows.
    The words `ahead` are fetched meanwhile, at an even pace, since a burst of requests gains less.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def array(position: int) -> Any:
            return context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )

        A, B, C, words_ahead = array(0), array(3), array(4), array(6)
        P = None if places == types.none else array(1)
        vector = ir.VectorType(ir.IntType(32), INSTRUCTION.lanes)
        zero = vector(None)
        length = builder.extract_value(A.shape, 1)
        turns = builder.add(arguments[2], length.type(1))  # the count may be 0
        pace = builder.add(builder.udiv(words_ahead.nitems, turns), length.type(1))

        def entry(array: Any, row: Any, width: Any, column: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(row, width), column)])

        def lanes(array: Any, row: Any, width: Any, column: Any) -> Any:
            first = entry(array, row, width, column)
            return builder.bitcast(first, vector.as_pointer())

        columns = (0, INSTRUCTION.lanes)
        sums = [{c: cgutils.alloca_once_value(builder, zero) for c in columns} for _ in range(ROWS)]
        with cgutils.for_range(builder, arguments[2]) as k:
            _prefetch(builder, entry(words_ahead, k.index, pace, length.type(0)))
            for r, row in enumerate(sums):
                place = k.index
                if P is not None:
                    place = builder.load(entry(P, length.type(r), length, k.index))
                    place = builder.zext(place, length.type)
                if P is not None or r == 0:
                    starts = {
                        c: lanes(B, place, length.type(COLUMNS), length.type(c)) for c in columns
                    }
                    b = {c: builder.load(start, align=4) for c, start in starts.items()}
                word = builder.load(entry(A, length.type(r), length, k.index))
                a = builder.insert_element(zero, word, length.type(0))
                a = builder.shuffle_vector(a, zero, zero)  # the word in every lane
                for c, total in row.items():
                    builder.store(_add_dot(builder, builder.load(total), a, b[c]), total)
        for r, row in enumerate(sums):
            for c, total in row.items():
                column = builder.add(arguments[5], length.type(c))
                target = lanes(C, length.type(r), builder.extract_value(C.shape, 1), column)
                builder.store(builder.load(total), target, align=4)

    return types.none(left, places, count, right, out, at, ahead), generate


multiply_words: Any = intrinsic(_multiply_words)
