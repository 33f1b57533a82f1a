"""Makes a value for any JSON schema, taking it from the conversation where it offers one."""

import math
import re
from typing import Any

from studio.models.understudy.outline import key
from studio.models.understudy.writer import Writer
from studio.models.wire import Json

NAMES = (r"\b[A-Z]+-?\d+\b", r"\b[A-Z]{2,5}\b", r"(?<=\w )[A-Z]\w+")  # A-1002, ACME, Paris
FORMATS = {
    "date": "2030-01-01",
    "date-time": "2030-01-01T09:00:00Z",
    "time": "09:00:00",
    "duration": "PT1H",
    "email": "someone@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


class Filler:
    """Fills one schema. A field takes the slot of its name, else words or numbers from `message`."""

    def __init__(self, root: Json, writer: Writer, message: str, *, optional: bool) -> None:
        self.root = root
        self.writer = writer
        self.message = message
        self.optional = optional  # whether fields that are not required are filled too
        self.numbers = iter(map(float, re.findall(r"(?<![\w.])-?\d{1,15}(?:\.\d+)?", message)))

    def fill(self, schema: Any, name: str = "", depth: int = 0) -> Any:
        """Return a value that fits the schema of the field `name`."""
        if not isinstance(schema, dict) or depth > 30:
            return None
        deep = depth > 8  # from here on take the smallest value, so that a recursive schema ends
        if reference := schema.get("$ref"):
            target = self.root
            for part in reference.split("/")[1:]:
                target = target.get(part, {})
            return self.fill(target, name, depth + 1)
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            option = min(options, key=lambda one: (one.get("type") == "null") != deep)
            return self.fill(option, name, depth + 1)
        known = self.writer.slot(key(name))
        choices = [schema["const"]] if "const" in schema else schema.get("enum")
        if choices:
            words = self.message.lower().split()
            named = [one for one in choices if one == known or str(one).lower() in words]
            return (named or self.writer.shuffled(name, choices))[0]
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match kind[0] if isinstance(kind, list) else kind:
            case "object":
                fields = schema.get("properties", {})
                wanted = fields if self.optional and not deep else schema.get("required", ())
                return {field: self.fill(fields.get(field, {}), field, depth + 1) for field in wanted}
            case "array":
                count = max(schema.get("minItems", 0), min(0 if deep else 1, schema.get("maxItems", 1)))
                items = schema.get("prefixItems") or [schema.get("items", {})] * count
                return [
                    self.fill(item, f"{name} {n}" if n else name, depth + 1) for n, item in enumerate(items)
                ]
            case "integer" | "number" as kind:
                return self.number(schema, known, whole=kind == "integer")
            case "boolean":
                return known if isinstance(known, bool) else True
            case "string":
                return self.string(schema, key(name), known)
        return None

    def number(self, schema: Json, known: Any, *, whole: bool) -> float:
        """Return the known number or the message's next one, moved into the schema's range."""
        low: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
        high: Any = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
        value = known if isinstance(known, int | float) else next(self.numbers, math.nan)
        if not (low < value < high or value in (schema.get("minimum"), schema.get("maximum"))):
            value = (low + high) / 2 if high - low < math.inf else min(max(3, low + 1), high - 1)
        if step := schema.get("multipleOf", 1 if whole else 0):
            below = value // step * step
            value = below if below > low or below == schema.get("minimum") else below + step
        return int(value) if whole else value

    def string(self, schema: Json, name: str, known: Any) -> str:
        """Return the first text at hand that fits the schema's format, pattern and length."""
        if schema.get("format") in FORMATS:
            return FORMATS[schema["format"]]
        # An argument is most likely a code or a name in the message; an answer's field wants a sentence.
        names = [name for shape in NAMES for name in re.findall(shape, self.message)]
        wordy = self.optional or name[-1:].isdigit()  # the later items of a list must differ
        short = names if not wordy or re.search("(name|ticker|symbol|city)$", name) else []
        usual = self.writer.section(name) if wordy else self.message
        tries = [known, *schema.get("examples", ()), *short, usual, *names, schema.get("default")]
        texts = [text for text in tries if isinstance(text, str)]
        try:
            text = next((text for text in texts if re.search(schema.get("pattern", ""), text)), usual)
        except re.error:  # a pattern in a dialect that Python does not read
            text = texts[0]
        return text[: schema.get("maxLength")].ljust(schema.get("minLength", 0), ".")
