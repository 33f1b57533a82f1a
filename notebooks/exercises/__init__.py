"""What a lesson imports to set an exercise or an experiment. Lesson NN's checks are in `lessonNN.py`."""

from exercises.checking import Wrong, check, expect, todo
from exercises.turning import turn

__all__ = ["Wrong", "check", "expect", "todo", "turn"]
