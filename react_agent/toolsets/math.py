"""The math tool: exact arithmetic on fractions, by walking a parsed expression."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction

from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.support.text import normalise_width
from react_agent.toolsets.environment import ToolEnvironment

MAX_LENGTH = 500
MAX_DIGITS = 1000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_ROUNDED_DIGITS = 20
_MAX_ROOT = 100  # checking a higher one for exactness would take long
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    """Raise to a power, exactly if the exponent is whole. Refuse a result that is too large."""
    can_grow = abs(base) not in (0, 1)
    least_bits = abs(exponent) * (_bits(base) - 1)
    if can_grow and least_bits > _MAX_BITS:
        raise OverflowError
    if exponent.denominator == 1:
        return base**exponent.numerator
    approximation = math.pow(base, exponent)
    return Fraction(f"{approximation:.15g}")


_Operation = Callable[[Fraction, Fraction], Fraction | int]
_BINARY: dict[type[ast.operator], _Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}


def math_tool(_: ToolEnvironment) -> ReadyTool:
    return built_in_tool("math", _run, object_schema(expression="string"))


def _run(arguments: Arguments) -> Result:
    expression = _as_python(arguments.get("expression", ""))
    try:
        if len(expression) > MAX_LENGTH:
            raise OverflowError
        tree = ast.parse(expression, mode="eval").body
        text = _format_result(_evaluate(tree, expression))
        if _is_rounded(tree, expression):
            decimal = text.rpartition(" ")[2]
            return Result(f"≈ {decimal}")
        return Result(text)
    except ZeroDivisionError:
        return Result(outcome="invalid", message="math_division_by_zero", code="division_by_zero")
    except (OverflowError, RecursionError, MemoryError):
        limit = str(MAX_DIGITS)
        return Result(limit, outcome="invalid", message="math_too_large", code="too_large")
    except (SyntaxError, ValueError):
        return Result(outcome="invalid", message="math_invalid", code="invalid_expression")


def _as_python(expression: str) -> str:
    """Rewrite the signs and numbers as Python spells them, and strip what surrounds them."""
    expression = normalise_width(expression).translate(_SIGNS)
    expression = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), expression)
    return expression.strip(" \n=`")


def _evaluate(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
            # From its own digits, since a float has already lost 0.1.
            digits = ast.get_source_segment(source, node) or ""
            exponent = digits.lower().partition("e")[2]
            if exponent and abs(int(exponent)) > MAX_DIGITS:
                raise OverflowError
            value = Fraction(digits)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            value = -_evaluate(operand, source)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            value = _evaluate(operand, source)
        case ast.BinOp(op=sign) if type(sign) in _BINARY:
            operation = _BINARY[type(sign)]
            left = _evaluate(node.left, source)
            right = _evaluate(node.right, source)
            value = Fraction(operation(left, right))
        case _:
            raise ValueError("not arithmetic")
    if _bits(value) > _MAX_BITS:
        raise OverflowError
    return value


def _is_rounded(tree: ast.expr, source: str) -> bool:
    """Tell whether the expression holds a root that is not exact."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            base = _evaluate(node.left, source)
            exponent = _evaluate(node.right, source)
            if not _is_exact_power(base, exponent):
                return True
    return False


def _is_exact_power(base: Fraction, exponent: Fraction) -> bool:
    power, root = exponent.as_integer_ratio()
    if root == 1:
        return True
    if max(abs(power), root) > _MAX_ROOT:
        return False
    return _power(base, exponent) ** root == base**power


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _format_result(value: Fraction) -> str:
    """Write a decimal that ends in full, and any other as a fraction with its rounded value."""
    decimal_ends = pow(10, _MAX_BITS, value.denominator) == 0
    if decimal_ends:
        return _as_decimal(value, precision=2 * _MAX_BITS)
    whole_digits = len(str(int(value)))
    rounded = _as_decimal(value, precision=whole_digits + _ROUNDED_DIGITS)
    return f"{value} ≈ {rounded}"


def _as_decimal(value: Fraction, precision: int) -> str:
    with localcontext(prec=precision):
        quotient = Decimal(value.numerator) / value.denominator
        return f"{quotient:f}"
