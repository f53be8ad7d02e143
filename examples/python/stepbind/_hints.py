"""C++ types as Python's type hints."""

import builtins
import keyword
import re
from collections.abc import Collection

import numpy as np

from ._reading import is_frame_type
from ._times import unit_of
from ._types import PATH_KINDS, TIME_KINDS, Type

PATH = "str | os.PathLike[str]"
_SIMPLE = {"nothing": "None", "boolean": "bool", "text": "str", "complex": "complex"}
_NUMBERS = {"b": "np.bool_", "i": "np.integer[Any] | np.bool_"}
_NUMBERS |= {"u": _NUMBERS["i"], "f": f"np.floating[Any] | {_NUMBERS['i']}"}
_NUMBERS |= {"c": "np.number[Any] | np.bool_"}
# What the stubs import or define besides.
_RESERVED = {"Any", "ClassVar", "Collection", "Literal", "Mapping", "NamedTuple", "NDArray", "Path"}
_RESERVED |= {"NotRequired", "Protocol", "ReadOnly", "Sequence", "TypeAlias", "TypedDict"}
_RESERVED |= {"datetime", "enum", "np", "os", "overload", "pandas", "stepbind", *dir(builtins)}
_RESERVED |= {"Program", "Steps", "Run", "Parts"}


def _time_hint(declared: Type) -> str:
    is_fine = unit_of(declared) == "ns"
    if declared.kind == "duration":
        return "np.timedelta64" if is_fine else "datetime.timedelta"
    if declared.kind in ("date", "month"):
        return "datetime.date"
    return "np.datetime64" if is_fine else "datetime.datetime"


class Hints:
    """Spells types, and collects the definitions that their structs need."""

    def __init__(self) -> None:
        self.definitions: dict[str, str] = {}
        self._names: dict[tuple[str, object], str] = {}

    def claim(self, wanted: str) -> str:
        """A name that no other definition has."""
        stem = name = re.sub(r"\W+", "_", wanted).strip("_")
        count = 1
        while name in self.definitions or name in _RESERVED or keyword.iskeyword(name):
            name = f"{stem}{(count := count + 1)}"
        self.definitions[name] = ""
        return name

    def _shape_of(self, declared: Type, above: tuple[Type, ...] = ()) -> object:
        """Each port describes its types afresh, and two structs may share a name."""
        if declared in above:
            return declared.name
        inside = [*declared.members, *sorted(declared.nested.items())]
        shapes = [(name, self._shape_of(one, (*above, declared))) for name, one in inside]
        return (declared.kind, declared.name, declared.ticks, *shapes)

    def _name_for(self, form: str, declared: Type, suffix: str) -> tuple[str, bool]:
        """The name of a definition, and whether that is still to be written."""
        key = (form, self._shape_of(declared))
        if is_new := key not in self._names:
            self._names[key] = self.claim(declared.name + suffix)
        return self._names[key], is_new

    def beside(self, members: Collection[str], hint: str) -> str:
        """For use in a class, where a member such as `str` would hide what the hint means."""
        if set(re.findall(r"\w+", hint)).isdisjoint(members):
            return hint
        name = self.claim("Hint")
        self.definitions[name] = f"{name}: TypeAlias = {hint}"
        return name

    def typed_dict(self, name: str, fields: dict[str, str]) -> str:
        spelled = ", ".join(f"{key!r}: {hint}" for key, hint in fields.items())
        self.definitions[name] = f"{name} = TypedDict({name!r}, {{{spelled}}})"
        return name

    def returned(self, declared: Type, alone: bool = True) -> str:
        """What Python gets. A value that is `alone` is a file of its own."""
        kind, element = declared.kind, declared.element
        if kind == "tensor" or (alone and declared.is_array):
            return f"NDArray[np.{declared.dtype.replace('bool', 'bool_')}]"
        if alone and is_frame_type(declared):
            return "pandas.DataFrame"
        if kind in TIME_KINDS:
            return _time_hint(declared)
        match kind:
            case "number":
                return "float" if declared.is_real else "int"
            case "enum":
                return (
                    f"Literal[{', '.join(map(repr, declared.names))}]" if declared.names else "str"
                )
            case "optional":
                return f"{self.returned(element, alone)} | None"
            case "rows":
                return self.returned(element)
            case "secret":
                return "stepbind.Secret | str"
            case "partitioned":
                return "stepbind.Parts"
            case "path" | "file" | "directory":
                return "Path"
            case "list":
                return f"list[{self.returned(element, declared.collected == 'parts')}]"
            case "tuple":
                items = ", ".join(self.returned(one, False) for _, one in declared.members)
                return f"tuple[{items or '()'}]"
            case "map":
                return f"dict[{self.returned(declared.key)}, {self.returned(element, False)}]"
            case "struct":
                name, is_new = self._name_for("returned", declared, "")
                if is_new:
                    fields = {key: self.returned(one, False) for key, one in declared.members}
                    self.typed_dict(name, fields)
                return name
            case "variant" if declared.tagged:
                return "dict[str, Any]"
            case "variant":
                return " | ".join(self.returned(one, False) for _, one in declared.members)
        return _SIMPLE.get(kind, "Any")

    def taken(self, declared: Type, role: str) -> str:
        """What a port of this role takes."""
        hint = self._taken(declared, role)
        is_path = declared.inner.kind in (*PATH_KINDS, "path")
        return f"{hint} | {PATH}" if role == "input" and not is_path else hint

    def _taken(self, declared: Type, role: str) -> str:
        kind, element = declared.kind, declared.element
        if kind in TIME_KINDS:
            return (
                "datetime.timedelta | np.timedelta64 | str"
                if kind == "duration"
                else "datetime.date | np.datetime64 | str"
            )
        if kind in (*PATH_KINDS, "path"):
            return PATH
        if declared.is_array:
            array = f"NDArray[{_NUMBERS[np.dtype(declared.dtype).kind]}]"
            if kind == "list":
                return f"{array} | Sequence[{self._taken(element, role)}]"
            return f"{array} | Sequence[complex] | Sequence[Sequence[Any]] | stepbind.Parts"
        match kind:
            case "number":
                return (
                    "float | np.floating[Any] | np.integer[Any]"
                    if declared.is_real
                    else "int | np.integer[Any]"
                )
            case "boolean":
                return "bool | np.bool_"
            case "secret":
                return self.returned(declared)
            case "enum":
                return f"{self.returned(declared)} | enum.Enum"
            case "optional":
                return f"{self._taken(element, role)} | None"
            case "rows":
                return self._taken(element, role)
            case "partitioned":
                part = self._taken(element, role)
                return f"stepbind.Parts | Sequence[{part}] | {part}"
            case "list":
                frame = " | _Frame" * (element.kind == "struct")
                return f"Collection[{self._taken(element, role)}]{frame}"
            case "tuple":
                items = ", ".join(self._taken(one, role) for _, one in declared.members)
                return f"tuple[{items or '()'}]"
            case "map":
                return f"Mapping[{self.returned(declared.key)}, {self._taken(element, role)}]"
            case "struct":
                return self._taken_struct(declared, role)
            case "variant" if not declared.tagged:
                return " | ".join(self._taken(one, role) for _, one in declared.members)
        return _SIMPLE.get(kind, "Any")

    def _taken_struct(self, declared: Type, role: str) -> str:
        """A dict with its fields, or an object such as a dataclass that has them."""
        as_dict, is_new = self._name_for(f"{role} dict", declared, f"_{role}")
        as_object = self._name_for(f"{role} object", declared, f"_{role}_object")[0]
        if is_new:
            fields, lines = {}, [f"class {as_object}(Protocol):"]
            for name, one in declared.members:
                hint = self._taken(one, role)
                is_needed = role == "input" and one.kind != "optional"
                fields[name] = f"ReadOnly[{hint if is_needed else f'NotRequired[{hint}]'}]"
                if not keyword.iskeyword(name) and one.kind != "optional":
                    lines += [
                        "    @property",
                        f"    def {name}(self) -> {self.beside(dict(declared.members), hint)}: ...",
                    ]
            self.typed_dict(as_dict, fields)
            any_dataclass = "    __dataclass_fields__: ClassVar[dict[str, Any]]"
            self.definitions[as_object] = "\n".join(lines if lines[1:] else [*lines, any_dataclass])
        return f"{as_dict} | {as_object}"
