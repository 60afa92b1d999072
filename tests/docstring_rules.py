"""Finds public names whose docstring is missing, or leaves out a parameter."""

import ast
import re

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def docstring_faults(path):
    """A line of text for each fault in one source file."""
    module = ast.parse(path.read_text(encoding="utf-8"))
    faults = [] if ast.get_docstring(module) else ["1: the module has no docstring"]
    # A command's parameters are its options, which --help explains.
    is_command = path.parent.name == "commands"
    for node in _public(module.body):
        faults += _faults(node, ast.get_docstring(node), checks_parameters=not is_command)
        if isinstance(node, ast.ClassDef):
            for method in _public(node.body):
                faults += _faults(method, ast.get_docstring(method))
            for method in node.body:
                if isinstance(method, _FUNCTIONS) and method.name == "__init__":
                    faults += _faults(method, f"{ast.get_docstring(node)}\n{ast.get_docstring(method)}")
    return [f"{path}:{fault}" for fault in faults]


def _public(nodes):
    return [node for node in nodes if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) and node.name[0] != "_"]


def _faults(node, docstring, checks_parameters=True):
    if any(getattr(decorator, "attr", "") == "setter" for decorator in node.decorator_list):
        return []  # Python shows the getter's docstring for both
    if not docstring:
        return [f"{node.lineno}: {node.name} has no docstring"]
    if isinstance(node, ast.ClassDef) or not checks_parameters:
        return []
    arguments = node.args
    parameters = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs]
    names = [each.arg for each in parameters if each and each.arg not in ("self", "cls")]
    faults = [
        f"{node.lineno}: {node.name} does not explain {name}"
        for name in names
        if not re.search(rf"^\s+\*?{name}:\s+\S", docstring, re.MULTILINE)
    ]
    if arguments.kwarg and node.name != "open_window":  # whose options are PsychoPy's
        faults.append(f"{node.lineno}: {node.name} hides options in **{arguments.kwarg.arg}")
    return faults
