"""Turn a metric's NumPy arithmetic into query expressions for Polars, DuckDB or Spark."""

import operator
from collections.abc import Callable
from typing import Any

import narwhals as nw
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from realgain.arrays import Floats


def _as_number(comparison: Callable[[Any, Any], nw.Expr]) -> Callable[[Any, Any], nw.Expr]:
    return lambda left, right: comparison(left, right).cast(nw.Float64)


def _where(condition: nw.Expr, chosen: nw.Expr, otherwise: nw.Expr) -> nw.Expr:
    return nw.when(condition != 0).then(chosen).otherwise(otherwise)


# Truth values are held as 0 and 1. Only what works row by row is listed.
_OPERATIONS: dict[Any, Callable[..., nw.Expr]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.true_divide: operator.truediv,
    np.power: operator.pow,
    np.negative: lambda x: x * -1,
    np.absolute: lambda x: x.abs(),
    np.square: lambda x: x * x,
    np.sqrt: lambda x: x.sqrt(),
    np.log: lambda x: x.log(),
    np.exp: lambda x: x.exp(),
    np.maximum: lambda x, y: nw.when(x > y).then(x).otherwise(y),
    np.minimum: lambda x, y: nw.when(x < y).then(x).otherwise(y),
    np.clip: lambda x, low, high: x.clip(low, high),
    np.where: _where,
    np.equal: _as_number(operator.eq),
    np.not_equal: _as_number(operator.ne),
    np.less: _as_number(operator.lt),
    np.less_equal: _as_number(operator.le),
    np.greater: _as_number(operator.gt),
    np.greater_equal: _as_number(operator.ge),
    np.bitwise_and: operator.mul,
    np.bitwise_or: lambda x, y: x + y - x * y,
    np.invert: lambda x: 1 - x,
}


class TracedColumn(NDArrayOperatorsMixin):
    """Acts like a 1-D NumPy array, but turns arithmetic on it into a lazy query expression.

    That lets NumPy code run in Polars, DuckDB or Spark. Any operation that is not element-wise
    raises TypeError.
    """

    ndim = 1

    def __init__(
        self, expression: nw.Expr, *, of_model: bool, some_values: Floats | None = None
    ) -> None:
        self.expression, self.some_values = expression, some_values
        self.of_model = of_model
        """It depends on a model's output, and not on the label alone."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        return _apply(ufunc, inputs) if method == "__call__" and not keywords else NotImplemented

    def __array_function__(self, function: Any, types: Any, inputs: Any, keywords: Any) -> Any:
        return NotImplemented if keywords else _apply(function, inputs)

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("the rows are in an engine")

    __bool__ = __array__


def _apply(function: Any, inputs: tuple[Any, ...]) -> Any:
    if function is np.power and isinstance(inputs[1], int) and inputs[1] == 2:
        function, inputs = np.square, inputs[:1]
    if function not in _OPERATIONS:
        return NotImplemented
    columns = [each for each in inputs if isinstance(each, TracedColumn)]
    operands = [
        each.expression if isinstance(each, TracedColumn) else nw.lit(float(each), nw.Float64)
        for each in inputs
    ]
    return TracedColumn(_OPERATIONS[function](*operands), of_model=any(c.of_model for c in columns))
