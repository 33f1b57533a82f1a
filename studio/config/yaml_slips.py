"""The slips that people make in YAML. A parser notices them late, or not at all, so these find the line."""

import re

import yaml

QUOTE = "Check the indentation, and put text with ': ' or brackets in quotes or in a block under '|'."
LOST = "YAML takes this line for a comment. Indent it like the text above, under a key that ends in '|'."
NO_BAR = "a text of several lines needs '|' after the colon, and goes on the lines below."
SLIPS = {
    r"( *|[ \w-]+:| *-)\t": "a tab, which YAML does not allow here. Use spaces.",
    r"( *|[ \w-]+:| *-)\xa0": "a no-break space, as copied from a web page. Type an ordinary space.",
    r"```": "a Markdown fence. Remove the lines that start with ```.",
    r" *[\w-]+:\S": "put a space after the colon.",
}
HEADING = re.compile(r"( +#+|##+) +\w")  # a single # at the margin is an ordinary comment
BLOCK = re.compile(r"[\w-]+: *[|>]")
BARE_PROMPT = re.compile(r"""(system.?prompt|instructions): *([^"' |>]|$)""", re.IGNORECASE)


def diagnose(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    """The line and the likely cause of a syntax error."""
    noticed = error.problem_mark.line if error.problem_mark else 0
    began = error.context_mark.line if error.context_mark and "scanning" in str(error.context) else noticed
    for number in (began, noticed, max(noticed - 1, 0)):
        for pattern, cause in SLIPS.items():
            if re.match(pattern, "".join(lines[number : number + 1])):
                return number + 1, cause
    found = text_cut_short(lines[: began + 1])
    return found or (began + 1, f"this is not valid YAML ({error.problem}). {QUOTE}")


def text_cut_short(lines: list[str]) -> tuple[int, str] | None:
    """The fault in the text of the last key above the last of these lines, where the parser stopped."""
    key = max((at for at, line in enumerate(lines[:-1]) if re.match(r"[\w-]+:", line)), default=None)
    if key is None or re.match(r" ?[a-z_]+:", lines[-1]):  # the fault is in a key of its own
        return None
    if BARE_PROMPT.match(lines[key]):
        return key + 1, NO_BAR
    for number, line in enumerate(lines[key + 1 :], key + 2):
        if BLOCK.match(lines[key]) and re.match(r"\S", line):
            return number, LOST if line[0] == "#" else "indent this line like the text above it."
    return None


def lost_headings(lines: list[str], key: yaml.Node, text: yaml.Node) -> list[int]:
    """The lines in or after a key's text that are Markdown's headings, and that YAML took for comments."""
    first = key.start_mark.line + 1
    if getattr(text, "style", None):  # in a block or in quotes, # is an ordinary character
        first = text.end_mark.line + bool(text.end_mark.column)
    end = next((at for at in range(first, len(lines)) if re.match(r"[^\s#]", lines[at])), len(lines))
    return [at + 1 for at in range(first, end) if HEADING.match(lines[at])]
