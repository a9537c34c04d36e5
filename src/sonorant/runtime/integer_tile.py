"""The innermost loop of `products.py`, in LLVM's own terms.

It needs the instruction that multiplies pairs of 16-bit integers and adds each pair's products
(x86's `pmaddwd`). LLVM finds that instruction in the vector operations below, but not in a loop
that numba compiles. `numba.extending.intrinsic` is numba's public way to write such operations.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_CPU = binding.get_host_cpu_features()
HAS_PAIRED_PRODUCTS = bool(_CPU.get("avx2"))
LANES = 32  # A panel has this many vectors.
ROWS = 8 if _CPU.get("avx512bw") else 2  # The registers hold the sums of this many rows.

_INDEX, _PAIR = ir.IntType(64), ir.IntType(32)
_PAIRS = ir.VectorType(_PAIR, LANES)


@intrinsic
def multiply_tile(_: Any, left: Any, first: Any, right: Any, out: Any) -> Any:
    """Set `out[r, n]` to the dot product of vector `first + r` of `left` and vector n of `right`.

    The two panels are int32 (D / 2, LANES), and `out` is int32 (ROWS, LANES). All are contiguous.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, out = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 2, 3)
        )
        left_pairs = builder.gep(left.data, [arguments[1]])
        right_rows, out_rows = (builder.bitcast(x.data, _PAIRS.as_pointer()) for x in (right, out))
        sums = [cgutils.alloca_once_value(builder, _PAIRS(None)) for _ in range(ROWS)]
        with cgutils.for_range(builder, builder.extract_value(right.shape, 0)) as loop:
            pairs = builder.load(builder.gep(right_rows, [loop.index]), align=4)
            left_row = builder.gep(left_pairs, [builder.mul(loop.index, _INDEX(LANES))])
            for row, total in enumerate(sums):
                pair = builder.load(builder.gep(left_row, [_INDEX(row)]))
                products = _paired_products(builder, _in_every_lane(builder, pair), pairs)
                builder.store(builder.add(builder.load(total), products), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), builder.gep(out_rows, [_INDEX(row)]), align=4)

    return types.void(left, types.int64, right, out), generate


def _in_every_lane(builder: Any, pair: Any) -> Any:
    zeros = _PAIRS(None)
    return builder.shuffle_vector(builder.insert_element(zeros, pair, _PAIR(0)), zeros, zeros)


def _paired_products(builder: Any, a: Any, b: Any) -> Any:
    """Return a₀b₀ + a₁b₁ in each lane, where a lane holds the 16-bit integers a₀, a₁ or b₀, b₁."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(x, narrow), wide) for x in (a, b)))
    even, odd = (_PAIRS(list(range(start, 2 * LANES, 2))) for start in (0, 1))
    return builder.add(*(builder.shuffle_vector(products, products, x) for x in (even, odd)))
