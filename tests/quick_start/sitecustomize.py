"""Make each Python process of a test run start and end sooner. conftest.py puts this on PYTHONPATH.

LangChain's imports make many objects that live to the end. The garbage collector spends about a third of a
short process's time on them, during the imports and again at exit. `--exhaustive` runs without this file.
"""

import atexit
import gc

gc.set_threshold(50_000)
atexit.register(gc.freeze)
