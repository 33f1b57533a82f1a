"""The explorer's controls. Two are our own, because the stock ones lose typed text and open folds."""

from collections.abc import Callable
from typing import Any

from studio.errors import UsageError

try:
    import anywidget
    import ipywidgets as widgets  # type: ignore[import-untyped]
    from traitlets import Bool, Unicode
except ImportError:
    raise UsageError(
        'The explorer needs ipywidgets and anywidget. In a clone, run: pip install ".[lab]".'
    ) from None


def allow_while_busy(control: Any) -> Any:
    """Let a control work while a cell runs, where JupyterLab sends clicks to a subshell, and return it.

    ipykernel 7.4 would send them on to the shell that made the control, which is the busy one.
    """
    control.comm._reply_subshell_for = None
    return control


class TextBox(anywidget.AnyWidget):
    """A text box that grows with its lines. Enter calls `submit`, and Shift+Enter starts a new line.

    A synced value is held back while the kernel is busy, so a click can overtake it. This box sends its
    text as messages, which keep their order. It is drawn with the kernel's `value`, so the kernel
    never holds text that the reader cannot see.
    """

    value = Unicode().tag(sync=True)
    """The text, as far as the kernel has received it."""
    placeholder = Unicode().tag(sync=True)
    """The hint that an empty box shows."""
    disabled = Bool().tag(sync=True)
    """Whether the box refuses typing."""
    _esm = """
    function render({ model, el }) {
      const box = el.appendChild(document.createElement("textarea"));
      const fit = () => { box.rows = Math.min(box.value.split("\\n").length, 8) };
      const sent = [];  // the texts that the kernel has yet to send back as its value
      const tell = (enter) => { fit(); sent.push(box.value); model.send({ text: box.value, enter }) };
      const draw = () => { box.placeholder = model.get("placeholder"); box.disabled = model.get("disabled") };
      box.oninput = box.onfocus = () => tell(false);
      box.onkeydown = (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        if (event.shiftKey) box.setRangeText("\\n", box.selectionStart, box.selectionEnd, "end");
        tell(!event.shiftKey);
      };
      box.dataset.lmSuppressShortcuts = true;  // or Shift+Enter would run the notebook's cell
      model.on("msg:custom", ({ clear }) => { if (box.value === clear) { box.value = ""; fit() } });
      model.on("change:placeholder change:disabled", draw);
      const show = () => { box.value = model.get("value"); fit() };
      // Show what is typed in another view of this box. Our own texts come back late, and would undo typing.
      model.on("change:value", () => {
        const place = sent.indexOf(model.get("value"));
        sent.splice(0, place < 0 ? sent.length : place + 1);
        if (place < 0 && document.activeElement !== box) show();
      });
      draw();
      show();
    }
    export default { render };
    """

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(placeholder=placeholder)
        self.submit: Callable[[], object] = lambda: None
        """The function that Enter calls."""
        allow_while_busy(self).add_class("st-field")
        self.on_msg(self._receive)

    def _receive(self, _: object, content: dict[str, Any], buffers: object) -> None:
        self.value = content["text"]
        if content["enter"]:
            self.submit()

    def clear(self, text: str | None) -> None:
        """Empty the box, unless more has been typed than this text."""
        if self.value == text:
            self.value = ""
            self.send({"clear": text})


class FoldingHTML(anywidget.AnyWidget):
    """HTML whose folds stay as the reader left them when it is drawn again."""

    value = Unicode().tag(sync=True)
    """The HTML to show."""
    _esm = """
    function folds(el) {
      const seen = {};
      return [...el.querySelectorAll("details")].map((fold) => {
        const title = fold.firstElementChild.textContent;
        seen[title] = (seen[title] ?? 0) + 1;
        return [seen[title] + title, fold];
      });
    }
    function render({ model, el }) {
      const draw = () => {
        const before = new Map(folds(el));
        el.innerHTML = model.get("value");
        for (const [name, fold] of folds(el)) fold.open = (before.get(name) ?? fold).open;
      };
      model.on("change:value", draw);
      draw();
    }
    export default { render };
    """


def box(style: str, *children: Any) -> Any:
    """Make a container with the CSS class `style`."""
    return widgets.Box(children).add_class(style)


def button(text: str, action: Callable[[], object], style: str = "st-plain") -> Any:
    """Make a button that calls `action`, even while a cell runs."""
    made = allow_while_busy(widgets.Button(description=text)).add_class(style)
    made.on_click(lambda _: action())
    return made


def set_state(control: Any, visible: object, enabled: object = True) -> None:
    """Show or hide a control, and enable or disable it."""
    control.layout.display = None if visible else "none"
    control.disabled = not enabled
