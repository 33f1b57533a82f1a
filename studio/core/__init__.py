"""The core: agents that call each other as tools, on threads that survive a crash.

It is what lessons 01 to 06 build, and it runs on any checkpointer and any chat model. Read it in this order:

    messages.py   the six kinds of message in a thread, and the note that each carries
    roles.py      an agent as its model sees it: a prompt, and other agents as tools
    tasks.py      what the agents share while they work, and the task that each has in hand
    hooks.py      the six places where a feature plugs in
    thinking.py   one model call: its calls are planned, or its answer is checked
    threads.py    giving a task to a thread, in a way that is safe to repeat
    graph.py      the loop of lesson 03, and `run`, which starts it

Everything else, such as approval, Python tools and retries, is in ../features.
"""
