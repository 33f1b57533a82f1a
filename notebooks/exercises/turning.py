"""Controls for an experiment."""

from collections.abc import Callable
from typing import Any

import ipywidgets


class Controls(ipywidgets.interactive):
    def __repr__(self) -> str:
        return "(Run this cell in JupyterLab to get the controls.)"


def turn(experiment: Callable[..., Any], **controls: Any) -> Controls:
    """A control for each argument: a list gives a menu, text a box, a bool a tick, `(low, high)` a slider.

    Nothing runs until the button is pressed, because a run may call a model that costs money.
    """
    panel = Controls(experiment, {"manual": True, "manual_name": "Run"}, **controls)
    panel.manual_button.button_style = "primary"
    for control in panel.kwargs_widgets:
        if isinstance(control, ipywidgets.Text):  # or leaving the box would be a run of its own
            control.unobserve(panel.update, "value")
        control.layout.width = "min(46em, 95%)"
        control.style.description_width = "9em"
    return panel
