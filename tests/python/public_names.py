"""The library's public names, found in headers that clang-format has laid out."""

import re

from support import ROOT

BLOCK = r"^namespace {0} \{{\n(.*?)^\}} // namespace {0}$"
FLAGS = re.MULTILINE | re.DOTALL
TYPE = re.compile(
    r"^(?:struct|class|enum class|concept|using) (?:\[\[\w+\]\] )?(\w+)\b(?![:<])", re.M
)
VARIABLE = re.compile(r"^inline constexpr .* (\w+)(?:\{\}| = .*);$", re.M)
FUNCTION = re.compile(r"^(?!template|struct|class|concept|[ /#}])(?:[^(=\n]* )?(\w+)\(", re.M)
MEMBER = re.compile(
    r"^    (?!template|friend|return|if|static_assert|[ /:])(?:[^(=\n]*[ &*])?(\w+)\(", re.M
)


def public_code():
    for header in (ROOT / "include").rglob("*.hpp"):
        for block in re.findall(BLOCK.format("stepbind"), header.read_text(), FLAGS):
            yield re.sub(BLOCK.format("detail"), "", block, flags=FLAGS)


def in_the_namespace():
    patterns = (TYPE, VARIABLE, FUNCTION)
    return {name for code in public_code() for one in patterns for name in one.findall(code)}


def member_functions():
    names = set()
    for code in public_code():
        for key, body in re.findall(r"^(class|struct) (?!detail)[^\n;]*\{\n(.*?)^\};", code, FLAGS):
            start = "private:\n" if key == "class" else "public:\n"
            for access, part in re.findall(r"^(\w+):\n(.*?)(?=^\w+:$|\Z)", start + body, FLAGS):
                names.update(MEMBER.findall(part) if access == "public" else [])
    return names - {"operator", "decltype"}
