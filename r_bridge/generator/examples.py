"""Translate a docstring's example to R, if it consists of calls of public functions."""

import ast
import doctest
import re

from r_bridge.generator.wrappers import describe_wrapper
from regulonet.r._transport.helpers import list_public_names
from regulonet.r._transport.syntax import format_literal, to_r_name


def _get_public_name(node: ast.AST) -> str | None:
    """Return the dotted name of the public function that `node` calls, or None."""
    name = ast.unparse(node.func).removeprefix("rn.") if isinstance(node, ast.Call) else None
    return name if name in list_public_names() else None


def _translate_expression(node: ast.expr) -> str:
    """Return the R code of a literal, ``mdata`` or a public call. Raise `ValueError` for any other expression."""
    if isinstance(node, ast.Name) and node.id == "mdata":
        return "study"
    if not isinstance(node, ast.Call) or (name := _get_public_name(node)) is None:
        return format_literal(ast.literal_eval(node))
    wrapper = describe_wrapper(name)
    # R may order the later arguments differently, so they are named.
    names = list(wrapper.docstring.parameters)
    arguments = [
        f"{names[index]} = {code}" if index and names[index] != wrapper.arguments[index].name else code
        for index, code in enumerate(map(_translate_expression, node.args))
    ]
    arguments += [f"{keyword.arg} = {_translate_expression(keyword.value)}" for keyword in node.keywords]
    return f"{wrapper.r_name}({', '.join(arguments)})"


def _translate_statement(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return None
        case ast.Assign(targets=[ast.Name(id="mdata")], value=value):
            return f"study <- {_translate_expression(value)}"
        case ast.Expr(value=value) if (name := _get_public_name(value)) and describe_wrapper(name).runner == "run_step":
            return f"study <- {_translate_expression(value)}"
    # The other statements check a result with pandas. R shows the table or the plot that they read.
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and (name := _get_public_name(node)):
            code = _translate_expression(node)
            return f"head({code})" if describe_wrapper(name).runner in {"run_query", "query_result"} else code
    if isinstance(statement, ast.Expr):
        return None
    raise ValueError(f"Cannot translate {ast.unparse(statement)}")


def translate_example(name: str, text: str) -> str | None:
    """Return the doctest `text` of the function `name` as R code, or None if it cannot be translated."""
    examples = doctest.DocTestParser().get_examples(text)
    if any(example.options.get(doctest.SKIP) for example in examples):
        return None
    try:
        lines = [_translate_statement(node) for example in examples for node in ast.parse(example.source).body]
    except ValueError:
        return None
    code = "\n".join(dict.fromkeys(filter(None, lines)))
    return code if re.search(rf"\b{to_r_name(name)}\(", code) else None
