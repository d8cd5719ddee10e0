"""The page knows the server's messages by their words, so each of its patterns must fit one that the server has."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[4]
# What a message's placeholders may hold: a job's id, a glossary's or memory's, a size, a unit's id, or an option.
VALUES = "a" * 32, "a" * 24, "12345678", "1-aaaaaaaa", "alternatives"

# Each pattern is tried on what those before it have made of a message, as on the page.
UNUSED_PATTERNS = """async (messages) => {
  const { REWORDINGS, SIGNS } = await import("/static/wording.js");
  const unused = Object.values(SIGNS).filter((sign) => !messages.some((message) => sign.test(message)));
  for (const [from, to] of REWORDINGS) {
    const before = messages;
    messages = messages.map((message) => message.replace(from, to));
    if (messages.every((message, index) => message === before[index])) unused.push(from);
  }
  return unused.map(String);
}"""


def strings_in(node):
    """The strings of some code, with values in their placeholders. Docstrings and descriptions are left out."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.keyword(arg="description" | "summary" | "help"):
            return
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            for value in VALUES:
                yield "".join(part.value if isinstance(part, ast.Constant) else value for part in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from strings_in(child)


def test_each_pattern_fits_a_message_of_the_server(visit, server):
    paths = [path for package in ("service/http", "tonle", "workers") for path in (ROOT / package).rglob("*.py")]
    messages = {text for path in paths for text in strings_in(ast.parse(path.read_bytes())) if " " in text}
    assert visit(server, "/docs").evaluate(UNUSED_PATTERNS, list(messages)) == []
