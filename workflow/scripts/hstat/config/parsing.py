"""YAML without its surprises: `no` and `007` stay text, `1e-3` is a number, no key is lost."""

import re
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import yaml

from hstat import limits
from hstat.errors import HstatError

FLOAT = r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+)"
_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9]\d*)",
    "float": FLOAT,
    "merge": r"<<",
}
_ADVICE = {
    "\t": "Indent with spaces, not tabs.",
    "escape": "Put a Windows path in single quotes, or write it with forward slashes.",
    "\xa0": "There is a no-break space, as text from a web page has. Type the spaces again.",
    "\u3000": "There is a full-width space. Type an ordinary one.",
    "：": "There is a full-width colon (：). Type an ordinary one, and a space after it.",
    "```": "Remove the lines with ```.",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict] = {}

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.depth = 0
        # The values and the depth of each node that has been read to its end.
        self.sizes: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        """A few lines of aliases within aliases can stand for billions of values."""
        mark = self.peek_event().start_mark
        is_alias = self.check_event(yaml.AliasEvent)
        if self.depth > limits.MAX_CONFIG_DEPTH:
            raise _fault(f"it is nested over {limits.MAX_CONFIG_DEPTH} deep", mark, "Flatten it.")
        self.depth += 1
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        if is_alias and node not in self.sizes:
            raise _fault("an alias stands inside its own anchor", mark, "Write the value out.")
        if not is_alias:
            inner = node.value if isinstance(node, yaml.SequenceNode) else ()
            inner = chain(*node.value) if isinstance(node, yaml.MappingNode) else inner
            counts, depths = zip((0, 0), *(self.sizes[child] for child in inner), strict=True)
            self.sizes[node] = 1 + sum(counts), 1 + max(depths)
        count, depth = self.sizes[node]
        if count > limits.MAX_CONFIG_VALUES or depth > limits.MAX_CONFIG_DEPTH:
            problem = (
                f"its aliases take it past the limit of {limits.MAX_CONFIG_VALUES:,} values or "
                f"{limits.MAX_CONFIG_DEPTH} levels"
            )
            raise _fault(problem, mark, "Use fewer aliases within aliases.")
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag == _TAG + "merge":
                continue
            key.tag = _TAG + "str"  # a model named 1.10 is not 1.1
            if key.value in lines:
                problem = f"`{key.value}` is already set on line {lines[key.value]}"
                raise _fault(problem, key.start_mark, "Keep one of them.")
            lines[key.value] = key.start_mark.line + 1
        return node


def _fault(problem: str, mark: Any, advice: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(None, None, problem, mark, advice)


for _kind, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(f"(?:{_pattern})$", re.ASCII), None)


def parse(text: str) -> Any:
    return yaml.load(text, _Loader)


def read_config(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > limits.MAX_CONFIG_BYTES:
            raise HstatError(
                f"{path} is larger than {limits.MAX_CONFIG_BYTES:,} bytes, the limit for a config. "
                "If it is a table, run `hstat init` on it."
            )
        content = parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise HstatError(
            f"The config {path} cannot be read: {error.strerror}. `hstat init` writes a new one."
        ) from None
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise HstatError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise HstatError(f"The config {path}, {_located(error)}") from None
    if not isinstance(content, dict):
        raise HstatError(
            f"{path} holds no config: it has no lines of the form `key: value`. "
            "`hstat init TABLE --target COLUMN` writes one."
        )
    return content


def merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` on top of `base`, key by key at every depth."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result


def _located(error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or "not YAML"
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    text = (error.problem_mark and error.problem_mark.buffer) or ""
    nearby = re.sub(" #.*", "", "\n".join(text.splitlines()[max(0, line - 2) : line]))
    advice = error.note or next(
        (advice for sign, advice in _ADVICE.items() if sign in problem + nearby),
        "Check the indentation and the space after each colon there and on the line before, "
        "and quote text that holds : # % or a bracket.",
    )
    return f"line {line}: {problem}. {advice}"
