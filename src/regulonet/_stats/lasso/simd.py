"""Explicit SIMD vectors of one cache line, for numba kernels.

The compiler vectorises long loops well, but on rows of a few dozen elements its checks and remainder loops cost several
times the arithmetic. LLVM maps these vectors onto whichever registers the processor has.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, models, register_model

VECTOR_BITS = 512

type _Arguments = Sequence[ir.Value]
# The signature of an intrinsic, and the function that generates its code.
type _Implementation = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, _Arguments], ir.Value | None]]

# Callers do not pass an intrinsic its first parameter, which a type checker cannot know.
_intrinsic: Any = intrinsic


class Vector(types.Type):
    """The numba type of 8 float64 or 16 float32 lanes."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.n_lanes = VECTOR_BITS // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector: Vector) -> None:
        lane_type = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane_type, vector.n_lanes))


def _get_vector_pointer(
    context: BaseContext, builder: ir.IRBuilder, array_type: types.Array, array: ir.Value, start: ir.Value
) -> ir.Value:
    element_pointer = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])
    return builder.bitcast(element_pointer, context.get_value_type(Vector(array_type.dtype)).as_pointer())


@_intrinsic
def load_vector(_: Context, array: types.Array, start: types.Integer) -> _Implementation:
    """Load a vector from a contiguous 1-D `array` at index `start`, without a bounds check."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Arguments) -> ir.Value:
        return builder.load(_get_vector_pointer(context, builder, array, *arguments), align=1)

    return Vector(array.dtype)(array, types.intp), generate


@_intrinsic
def store_vector(_: Context, array: types.Array, start: types.Integer, vector: Vector) -> _Implementation:
    """Store `vector` into a contiguous 1-D `array` at index `start`, without a bounds check."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Arguments) -> None:
        builder.store(arguments[2], _get_vector_pointer(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.intp, vector), generate


@_intrinsic
def broadcast_scalar(_: Context, scalar: types.Float) -> _Implementation:
    """Return a vector with `scalar` in every lane."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Arguments) -> ir.Value:
        vector = context.get_value_type(signature.return_type)(None)
        for lane in range(signature.return_type.n_lanes):
            vector = builder.insert_element(vector, arguments[0], cgutils.int32_t(lane))
        return vector

    return Vector(scalar)(scalar), generate


@_intrinsic
def sum_lanes(_: Context, vector: Vector) -> _Implementation:
    """Return the sum of the lanes of `vector`."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Arguments) -> ir.Value:
        lane_type = context.get_value_type(vector.dtype)
        name = f"llvm.vector.reduce.fadd.v{vector.n_lanes}f{vector.dtype.bitwidth}"
        function_type = ir.FunctionType(lane_type, [lane_type, arguments[0].type])
        reduce = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(reduce, [lane_type(-0.0), arguments[0]], fastmath=("reassoc",))

    return vector.dtype(vector), generate


@_intrinsic
def add_product(_: Context, base: Vector, left: Vector, right: Vector) -> _Implementation:
    """Return ``base + left * right``, lane by lane."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Arguments) -> ir.Value:
        return builder.fadd(arguments[0], builder.fmul(*arguments[1:], flags=("contract",)), flags=("contract",))

    return base(base, base, base), generate
