"""The one instruction that Numba cannot reach by itself: AVX-512's dot product of bytes."""

from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

ROWS, COLUMNS, LANES = 8, 32, 16  # a block of sums fills 16 of the 32 registers


@cache
def available() -> bool:
    """False too when Numba has been told to compile for another processor, or not at all."""
    told = (getattr(config, name) for name in ("CPU_NAME", "CPU_FEATURES", "DISABLE_JIT"))
    x86 = binding.get_process_triple().startswith("x86_64") and vars(config)["ENABLE_AVX"]
    return bool(x86 and not any(told) and binding.get_host_cpu_features().get("avx512vnni"))


def _multiply_bytes(typing: Any, left: Any, right: Any, out: Any) -> Any:
    """out[r, c] = Σₖ left[r, k] · right[k, c], where an entry is a word of four bytes.

    The left bytes are unsigned and the right ones signed. All three arrays are C-ordered.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        A, B, C = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.IntType(32), LANES)
        zero, length = vector(None), builder.extract_value(A.shape, 1)
        add_dot = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), "llvm.x86.avx512.vpdpbusd.512"
        )

        def entry(array: Any, row: Any, width: Any, column: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(row, width), column)])

        def lanes(array: Any, row: Any, column: int) -> Any:
            first = entry(array, row, length.type(COLUMNS), length.type(column))
            return builder.bitcast(first, vector.as_pointer())

        columns = range(0, COLUMNS, LANES)
        sums = [{c: cgutils.alloca_once_value(builder, zero) for c in columns} for _ in range(ROWS)]
        with cgutils.for_range(builder, length) as k:
            b = {c: builder.load(lanes(B, k.index, c), align=4) for c in columns}
            for r, row in enumerate(sums):
                word = builder.load(entry(A, length.type(r), length, k.index))
                a = builder.insert_element(zero, word, length.type(0))
                a = builder.shuffle_vector(a, zero, zero)  # the word in every lane
                for c, total in row.items():
                    builder.store(builder.call(add_dot, [builder.load(total), a, b[c]]), total)
        for r, row in enumerate(sums):
            for c, total in row.items():
                builder.store(builder.load(total), lanes(C, length.type(r), c), align=4)

    return types.none(left, right, out), generate


multiply_bytes: Any = intrinsic(_multiply_bytes)
