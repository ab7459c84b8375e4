"""Compiles the results' Jinja template to JavaScript, so that the server and a browser share one source.

It knows the part of Jinja that the template uses, and refuses the rest. `scripts/template.js` has the
functions that the compiled code calls, which give JavaScript's values the meaning they have in Jinja.
"""

import json
import re
from collections.abc import Iterable

from jinja2 import Environment, nodes

_COMPARISONS = {"eq": "===", "ne": "!==", "gt": ">", "gteq": ">=", "lt": "<", "lteq": "<="}
# Each of Jinja's binary operators as JavaScript, with {0} and {1} for its operands.
_OPERATORS = {name: f"({{0}}{sign}{{1}})" for name, sign in _COMPARISONS.items()} | {
    "and": "(isTrue($={0})?{1}:$)",
    "or": "(isTrue($={0})?$:{1})",
    "in": "itemsOf({1}).includes({0})",
    "notin": "!itemsOf({1}).includes({0})",
    "+": "added({0},{1})",
    "-": "({0}-{1})",
}


def compile_template(environment: Environment, name: str) -> str:
    """A JavaScript function from the template's variables to its `Markup`."""
    compiler = _Compiler(environment)
    body = compiler.function_body(compiler.parse(name))
    return f"(context)=>{{const{{{','.join(sorted(compiler.read - compiler.assigned))}}}=context;{body}}}"


class _Compiler:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.read: set[str] = set()
        self.assigned = {"loop"}

    def parse(self, name: str) -> list[nodes.Node]:
        assert self._environment.loader
        source, _, _ = self._environment.loader.get_source(self._environment, name)
        return self._environment.parse(source).body

    def function_body(self, body: Iterable[nodes.Node]) -> str:
        # `out` gathers the markup, and `$` holds the left side of `and` and `or`.
        return f'let out="",$;{self._statements(body)}return new Markup(out)'

    def _statements(self, body: Iterable[nodes.Node]) -> str:
        return "".join(map(self._statement, body))

    def _statement(self, node: nodes.Node) -> str:
        match node:
            case nodes.Output(nodes=parts):
                return f"out+={'+'.join(map(self._output, parts))};"
            case nodes.If(elif_=others, else_=otherwise):
                branches = [
                    f"if({self._test(each.test)}){{{self._statements(each.body)}}}"
                    for each in (node, *others)
                ]
                return "else ".join(branches) + (
                    f"else{{{self._statements(otherwise)}}}" if otherwise else ""
                )
            case nodes.For(target=nodes.Name(name=name), else_=[]):
                self.assigned.add(name)
                test = f",({name})=>{self._test(node.test)}" if node.test else ""
                items = f"loopOver({self._value(node.iter)}{test})"
                return f"for(const[{name},loop]of {items}){{{self._statements(node.body)}}}"
            case nodes.Assign(target=nodes.Name(name=name), node=value):
                self.assigned.add(name)
                return f"var {name}={self._value(value)};"
            case nodes.Macro(name=name, args=arguments, defaults=[]):
                names = [argument.name for argument in arguments]
                self.assigned.update(names, [name])
                return f"function {name}({','.join(names)}){{{self.function_body(node.body)}}}"
            case (
                nodes.Include(template=nodes.Const(value=name))
                | nodes.FromImport(template=nodes.Const(value=name), with_context=True)
            ):
                return self._statements(self.parse(name))
        raise _unsupported(node)

    def _output(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.TemplateData):
            return json.dumps(re.sub(r"\s+", " ", node.data))
        return f"escaped({self._value(node)})"

    def _test(self, node: nodes.Node) -> str:
        return f"isTrue({self._value(node)})"

    def _values(self, items: Iterable[nodes.Node]) -> str:
        return ",".join(map(self._value, items))

    def _value(self, node: nodes.Node | None) -> str:
        match node:
            case None:
                return "undefined"
            case nodes.Const(value=value):
                return json.dumps(value)
            case nodes.Name(name=name):
                self.read.add(name)
                return name
            case nodes.List(items=items) | nodes.Tuple(items=items):
                return f"[{self._values(items)}]"
            case nodes.Getattr(node=owner, attr=name):
                return f"{self._value(owner)}?.{name}"
            case nodes.Getitem(node=owner, arg=nodes.Slice(start=start, stop=stop, step=None)):
                return f"{self._value(owner)}?.slice({self._value(start)},{self._value(stop)})"
            case nodes.Getitem(node=owner, arg=key):
                return f"itemOf({self._values([owner, key])})"
            case nodes.Call(node=function, args=arguments, kwargs=keywords):
                # A method's name is in camel case there, and keyword arguments come last, as one object.
                if isinstance(function, nodes.Getattr):
                    function = nodes.Getattr(function.node, _camel_case(function.attr), "load")
                named = ",".join(f"{each.key}:{self._value(each.value)}" for each in keywords)
                given = [*map(self._value, arguments), *([f"{{{named}}}"] if named else [])]
                return f"{self._value(function)}({','.join(given)})"
            case nodes.Filter(node=nodes.Node() as subject, name=name, args=arguments, kwargs=[]):
                return f"FILTERS.{_camel_case(name)}({self._values([subject, *arguments])})"
            case nodes.Test(node=subject, name="defined"):
                return f"({self._value(subject)}!==undefined)"
            case (
                nodes.Compare(expr=left, ops=[nodes.Operand(op=operator, expr=right)])
                | nodes.BinExpr(left=left, operator=operator, right=right)
            ) if operator in _OPERATORS:
                return _OPERATORS[operator].format(self._value(left), self._value(right))
            case nodes.CondExpr(test=test, expr1=chosen, expr2=otherwise):
                return f"({self._test(test)}?{self._value(chosen)}:{self._value(otherwise)})"
            case nodes.Not(node=operand):
                return f"!{self._test(operand)}"
            case nodes.Neg(node=operand):
                return f"(-{self._value(operand)})"
        raise _unsupported(node)


def _camel_case(name: str) -> str:
    return re.sub(r"_(\w)", lambda found: found[1].upper(), name)


def _unsupported(node: nodes.Node) -> NotImplementedError:
    return NotImplementedError(f"Line {node.lineno} of a template cannot be compiled to JavaScript: {node}")
