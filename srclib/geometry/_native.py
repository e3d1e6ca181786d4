"""All that is written below numba: the innermost loops, as vector instructions.

Plain numba loops give the same bits as these instructions, and take up to twice as long. Every sum
runs in a fixed order, so that no result depends on the processor or on the number of threads.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic as numba_intrinsic

intrinsic: Any = numba_intrinsic  # so that a type checker allows calls without the first argument

TILE = 64  # rows that a kernel holds at a time: one for each bit of a mask
LANES = 8  # a tile is stored as panels of shape (features, LANES), or twice as wide in float32
WIDTH = 16  # for matrices: two rows of so many running sums fit in the vector registers
LOG_2_PARTS = 0.6931471803691238, 1.9082149292705877e-10  # the first has exact small multiples


class Argument(NamedTuple):
    """What an intrinsic is called with: its numba type, and its value in the generated code."""

    kind: Any
    value: Any


def _arguments(signature: Any, values: Any) -> list[Argument]:
    return [Argument(kind, value) for kind, value in zip(signature.args, values, strict=True)]


class Vectors:
    """Writes vector instructions for an array's type. numba's own would keep sums in memory."""

    def __init__(self, context: Any, code: Any, dtype: Any, lanes: int = LANES) -> None:
        self.context = context
        self.code = code
        self.dtype = dtype
        self.lanes = lanes * 64 // dtype.bitwidth
        self.type = ir.VectorType(context.get_value_type(dtype), self.lanes)

    def at(self, array: Argument, *index: Any) -> Any:
        """A pointer to ``array[index]``, with zeros for the missing indices."""
        kind = array.kind
        assert kind.layout == "C"  # or else a vector's lanes would not be neighbours
        if kind.dtype not in (self.dtype, numba.int64):  # the latter holds row indices
            raise TypingError(f"A kernel for {self.dtype} cannot read an array of {kind.dtype}.")
        index += (cgutils.intp_t(0),) * (kind.ndim - len(index))
        return cgutils.get_item_pointer(self.context, self.code, kind, self._unpacked(array), index)

    def length(self, array: Argument, axis: int = 0) -> Any:
        return self.code.extract_value(self._unpacked(array).shape, axis)

    def rows(self, matrix: Argument, first: Any, count: int) -> list[Any]:
        """The indices of ``count`` rows from ``first`` on. Past the end, the last row repeats."""
        last = self.code.sub(self.length(matrix), first.type(1))
        rows = [self.code.add(first, first.type(step)) for step in range(count)]
        return [self.code.select(self.code.icmp_signed("<", row, last), row, last) for row in rows]

    def _unpacked(self, array: Argument) -> Any:
        return self.context.make_array(array.kind)(self.context, self.code, array.value)

    def constant(self, number: float) -> Any:
        return self.type([number] * self.lanes)

    def load(self, pointer: Any) -> Any:
        return self.code.load(self.code.bitcast(pointer, self.type.as_pointer()), align=4)

    def store(self, vector: Any, pointer: Any) -> None:
        self.code.store(vector, self.code.bitcast(pointer, self.type.as_pointer()), align=4)

    def repeat(self, number: Any) -> Any:
        vector = self.code.insert_element(self.type(None), number, cgutils.intp_t(0))
        lane_zero = ir.VectorType(ir.IntType(32), self.lanes)(None)
        return self.code.shuffle_vector(vector, vector, lane_zero)

    def total(self) -> Any:
        """A variable for running sums, set to zero here."""
        return cgutils.alloca_once_value(self.code, self.type(None))

    def add_product(self, total: Any, a: Any, b: Any, flags: Any = ()) -> None:
        term = self.code.fmul(a, b, flags=flags)
        self.code.store(self.code.fadd(self.code.load(total), term, flags=flags), total)

    def sum(self, total: Any) -> Any:
        """Add the second half of the lanes to the first, until one is left."""
        vector = self.code.load(total)
        terms = [self.code.extract_element(vector, cgutils.intp_t(i)) for i in range(self.lanes)]
        while len(terms) > 1:
            half = len(terms) // 2
            terms = list(map(self.code.fadd, terms[:half], terms[half:]))
        return terms[0]

    def steps(self, start: Any, stop: Any, step: int) -> Any:
        """A loop, from 0 if ``start`` is None. It gives the index, and the count of turns."""
        start = stop.type(0) if start is None else start
        return cgutils.for_range_slice(self.code, start, stop, stop.type(step))

    def unrolled(self, stop: Any, size: int) -> Iterator[list[Any]]:
        """Write the caller's body twice: for ``size`` indices at a time, then the rest singly."""
        whole = self.code.sub(stop, self.code.urem(stop, stop.type(size)))
        with self.steps(None, whole, size) as (first, _):
            yield [self.code.add(first, first.type(step)) for step in range(size)]
        if size > 1:
            with self.steps(whole, stop, 1) as (index, _):
                yield [index]


def _panels_at_once(context: Any) -> int:
    """AVX-512 has four times the room in its registers. No sum's order depends on this."""
    _, _, features = context.codegen().magic_tuple()
    return 4 if "+avx512f" in features else 1


@intrinsic
def measure_tile(_: Any, X: Any, rows: Any, tile: Any, width: Any, out: Any) -> Any:
    """In a kernel: set ``out[i, j]`` for ``X[rows[i]]`` and the first ``width`` rows j of a tile.

    In float64 it is their squared distance, and in float32 their dot product. Four rows meet
    as many panels at a time as the processor's registers hold running sums for.
    """

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        X, rows, tile, width, out = _arguments(signature, values)
        v = Vectors(context, code, X.kind.dtype)

        def add_term(total: Any, x: Any, column: Any) -> None:
            if v.dtype == numba.float32:
                v.add_product(total, x, column, ["contract"])
            else:
                gap = code.fsub(column, x)
                v.add_product(total, gap, gap)

        def measure_patch(slots: list[Any], panels: list[Any]) -> None:
            points = [v.at(X, code.load(v.at(rows, i))) for i in slots]
            totals = [[v.total() for _ in panels] for _ in slots]
            with v.steps(None, v.length(X, 1), 1) as (f, _):
                columns = [v.load(v.at(tile, panel, f)) for panel in panels]
                for point, row_totals in zip(points, totals, strict=True):
                    x = v.repeat(code.load(code.gep(point, [f])))
                    for total, column in zip(row_totals, columns, strict=True):
                        add_term(total, x, column)
            for i, row_totals in zip(slots, totals, strict=True):
                for total, panel in zip(row_totals, panels, strict=True):
                    v.store(code.load(total), v.at(out, i, code.mul(panel, lanes)))

        lanes = cgutils.intp_t(v.lanes)
        n_panels = code.udiv(code.add(width.value, cgutils.intp_t(v.lanes - 1)), lanes)
        for slots in v.unrolled(v.length(rows), 4):
            for panels in v.unrolled(n_panels, _panels_at_once(context)):
                measure_patch(slots, panels)

    return numba.void(X, rows, tile, numba.intp, out), generate


@intrinsic
def at_most(_: Any, values: Any, i: Any, width: Any, bound: Any) -> Any:
    """In a kernel: the mask of ``values[i, :width] <= bound``. Higher bits may be set too.

    ``bound`` is a number, or an array with one for each column.
    """
    each = isinstance(bound, numba.types.Array)

    def generate(context: Any, code: Any, signature: Any, given: Any) -> Any:
        values, i, width, bound = _arguments(signature, given)
        v = Vectors(context, code, values.kind.dtype)
        mask = cgutils.alloca_once_value(code, cgutils.intp_t(0))
        with v.steps(None, width.value, v.lanes) as (j, _):
            if each:
                bounds = v.load(v.at(bound, j))
            else:
                bounds = v.repeat(context.cast(code, bound.value, numba.float64, v.dtype))
            lanes = code.fcmp_ordered("<=", v.load(v.at(values, i.value, j)), bounds)
            bits = code.zext(code.bitcast(lanes, ir.IntType(v.lanes)), j.type)
            code.store(code.or_(code.load(mask), code.shl(bits, j)), mask)
        return code.load(mask)

    return numba.intp(values, numba.intp, numba.intp, bound if each else numba.float64), generate


@intrinsic
def exp_minus(_: Any, values: Any, i: Any, width: Any, scale: Any) -> Any:
    """In a kernel: turn each x of ``values[i, :width]`` into ``exp(-scale * x)``, but leave 0 as 0.

    It is right to about one unit in the last place. The C library's ``exp`` does not vectorise,
    and its last bit differs between systems.
    """

    def generate(context: Any, code: Any, signature: Any, given: Any) -> None:
        values, i, width, scale = _arguments(signature, given)
        v = Vectors(context, code, numba.float64, 16)
        zero = v.constant(0.0)
        largest = v.constant(700.0)  # beyond it, the result counts as 0
        with v.steps(None, width.value, v.lanes) as (j, _):
            cell = v.at(values, i.value, j)
            unscaled = v.load(cell)
            x = code.fmul(unscaled, v.repeat(scale.value))
            in_range = code.fcmp_ordered("<", x, largest)
            two_to_power, rest = _split_exponent(v, code.select(in_range, x, largest))
            result = code.fmul(_exp_series(v, rest), two_to_power)
            counts = code.and_(code.fcmp_ordered(">", unscaled, zero), in_range)
            v.store(code.select(counts, result, zero), cell)

    return numba.void(values, numba.intp, numba.intp, numba.float64), generate


def _split_exponent(v: Vectors, x: Any) -> tuple[Any, Any]:
    """2ᵖ and r, where -x = p log 2 + r with a whole p and the least r."""
    code = v.code
    rounder = v.constant(1.5 * 2.0**52)  # adding it leaves a whole number in the low bits
    shifted = code.fsub(rounder, code.fmul(x, v.constant(1.4426950408889634)))  # 1 / log 2
    power = code.fsub(shifted, rounder)
    rest = code.fneg(x)
    for part in LOG_2_PARTS:
        rest = code.fsub(rest, code.fmul(power, v.constant(part)))
    whole = Vectors(v.context, code, numba.int64, v.lanes)
    exponent = code.add(code.bitcast(shifted, whole.type), whole.constant(1023))
    return code.bitcast(code.shl(exponent, whole.constant(52)), v.type), rest


def _exp_series(v: Vectors, r: Any) -> Any:
    """Taylor's series of exp(r) up to r¹², grouped so that few steps wait for each other."""
    add = v.code.fadd
    mul = v.code.fmul
    coefficients = [v.constant(1 / math.factorial(k)) for k in range(13)]

    def two_terms(k: int) -> Any:  # terms k and k + 1, over r to the k
        return add(coefficients[k], mul(r, coefficients[k + 1]))

    r2 = mul(r, r)
    r4 = mul(r2, r2)
    tail = coefficients[12]
    for k in 8, 4:
        four_terms = add(two_terms(k), mul(r2, two_terms(k + 2)))
        tail = add(four_terms, mul(r4, tail))
    head = add(r, mul(r2, two_terms(2)))
    return add(coefficients[0], add(head, mul(r4, tail)))


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    """In a kernel: how many bits of ``mask`` are set."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        return code.ctpop(*values)

    return numba.intp(numba.intp), generate


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    """In a kernel: the place of the lowest set bit. ``mask &= mask - 1`` then clears that bit."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        return code.cttz(*values, cgutils.true_bit)

    return numba.intp(numba.intp), generate


@intrinsic
def product(_: Any, A: Any, B: Any, start: Any, n: Any, out: Any) -> Any:
    """In a kernel: ``out[:, :n] = A[:, :len(B)] @ B[:, start : start + n]``, summed in order."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        A, B, start, n, out = _arguments(signature, values)
        v = Vectors(context, code, A.kind.dtype, WIDTH)
        with v.steps(None, n.value, WIDTH) as (j, _), v.steps(None, v.length(A), 2) as (i, _):
            patch = [(row, v.total()) for row in v.rows(A, i, 2)]
            with v.steps(None, v.length(B), 1) as (k, _):
                strip = v.load(v.at(B, k, code.add(start.value, j)))
                for row, total in patch:
                    v.add_product(total, v.repeat(code.load(v.at(A, row, k))), strip)
            for row, total in patch:
                v.store(code.load(total), v.at(out, row, j))

    return numba.void(A, B, numba.intp, numba.intp, out), generate


@intrinsic
def inner(_: Any, A: Any, B: Any, n: Any, out: Any) -> Any:
    """In a kernel: ``out = A[:, :n] @ B[:, :n].T``, each entry as four running sums.

    With None for B it is A again, and half of the result is a mirror image of the rest.
    """
    mirrored = numba.none == B

    def generate(context: Any, code: Any, signature: Any, values: Any) -> None:
        A, B, n, out = _arguments(signature, values)
        if mirrored:
            B = A
        v = Vectors(context, code, A.kind.dtype, 4)
        with (
            v.steps(None, v.length(B), 4) as (j, _),
            v.steps(j if mirrored else None, v.length(A), 2) as (i, _),
        ):
            cells = itertools.product(v.rows(A, i, 2), v.rows(B, j, 4))
            patch = [(row, column, v.total()) for row, column in cells]
            with v.steps(None, n.value, 4) as (k, _):
                for row, column, total in patch:
                    v.add_product(total, v.load(v.at(A, row, k)), v.load(v.at(B, column, k)))
            for row, column, total in patch:
                entry = v.sum(total)
                code.store(entry, v.at(out, row, column))
                if mirrored:
                    code.store(entry, v.at(out, column, row))

    return numba.void(A, B, numba.intp, out), generate


@intrinsic
def dot(_: Any, A: Any, i: Any, B: Any, j: Any, n: Any) -> Any:
    """In a kernel: ``A[i, :n] @ B[j, :n]``, as ``WIDTH`` running sums."""

    def generate(context: Any, code: Any, signature: Any, values: Any) -> Any:
        A, i, B, j, n = _arguments(signature, values)
        v = Vectors(context, code, A.kind.dtype, WIDTH)
        total = v.total()
        with v.steps(None, n.value, WIDTH) as (k, _):
            v.add_product(total, v.load(v.at(A, i.value, k)), v.load(v.at(B, j.value, k)))
        return v.sum(total)

    return numba.float64(A, numba.intp, B, numba.intp, numba.intp), generate
