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
from react_agent.support.text import narrow
from react_agent.toolsets.environment import ToolEnvironment

MAX_LENGTH = 500
MAX_DIGITS = 1000
_MAX_BITS = int(MAX_DIGITS * math.log2(10))
_ROUNDED_DIGITS = 20
_MAX_ROOT = 100  # checking a higher one for exactness would take long
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**"})
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    if abs(base) not in (0, 1) and abs(exponent) * (_bits(base) - 1) > _MAX_BITS:
        raise OverflowError
    if exponent.denominator == 1:
        return base**exponent.numerator
    return Fraction(f"{math.pow(base, exponent):.15g}")


_BINARY: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction | int]] = {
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
    expression = narrow(arguments.get("expression", "")).translate(_SIGNS)
    expression = _THOUSANDS.sub(lambda match: match[0].replace(",", ""), expression).strip(" \n=`")
    try:
        if len(expression) > MAX_LENGTH:
            raise OverflowError
        tree = ast.parse(expression, mode="eval").body
        digits = _format_result(_evaluate(tree, expression))
        return Result(f"≈ {digits.rpartition(' ')[2]}" if _is_rounded(tree, expression) else digits)
    except ZeroDivisionError:
        return Result("", "invalid", "math_division_by_zero", "division_by_zero")
    except (OverflowError, RecursionError, MemoryError):
        return Result(str(MAX_DIGITS), "invalid", "math_too_large", "too_large")
    except (SyntaxError, ValueError):
        return Result("", "invalid", "math_invalid", "invalid_expression")


def _evaluate(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
            # From its own digits, since a float has already lost 0.1.
            digits = ast.get_source_segment(source, node) or ""
            if abs(int(digits.lower().partition("e")[2] or 0)) > MAX_DIGITS:
                raise OverflowError
            value = Fraction(digits)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            value = _evaluate(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _BINARY:
            value = Fraction(_BINARY[type(sign)](_evaluate(left, source), _evaluate(right, source)))
        case _:
            raise ValueError("not arithmetic")
    if _bits(value) > _MAX_BITS:
        raise OverflowError
    return value


def _is_rounded(tree: ast.expr, source: str) -> bool:
    """Tell whether the expression holds a root that is not exact."""
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            base, exponent = _evaluate(node.left, source), _evaluate(node.right, source)
            power, root = exponent.as_integer_ratio()
            is_too_high = max(abs(power), root) > _MAX_ROOT
            if root > 1 and (is_too_high or _power(base, exponent) ** root != base**power):
                return True
    return False


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _format_result(value: Fraction) -> str:
    ends = pow(10, _MAX_BITS, value.denominator) == 0
    with localcontext(prec=2 * _MAX_BITS if ends else len(str(int(value))) + _ROUNDED_DIGITS):
        digits = f"{Decimal(value.numerator) / value.denominator:f}"
    return digits if ends else f"{value} ≈ {digits}"
