"""The core: agents that call each other as tools, on threads that survive a crash.

It is the studio of lessons 01 to 06, and runs on any checkpointer and any chat model. It adds three things:
a call is planned before it runs, an answer is checked before it is delivered, and a task can be resumed.

Read it in this order. Each file uses the ones above it, so the loop that you know comes last.

    messages.py   what is in a thread: six kinds of message, and the note that each carries
    roles.py      an agent as its model sees it: a prompt, and other agents as tools
    tasks.py      what the agents share while they work, and the task that each has in hand
    hooks.py      the six places where a feature plugs in
    thinking.py   one model call: its calls are planned, or its answer is checked
    threads.py    giving a task to a thread, in a way that is safe to repeat
    graph.py      the loop of lesson 03, and `run`, which starts it

Some words mean more here than they did in the lessons:

    turn        all the work of all the agents on one message from the user
    task        one thing that one agent is asked to do. A revision is a second task on the same thread.
    stateless   an agent with no thread and no tools: a leaf of lesson 02
    spawned     the threads that an agent has started: the `children` of lesson 06
    note        data that is stored with a message, and that no model sees
    plan        the part of a note that says where a call goes

Everything else, such as approval, Python tools and retries, is in ../features.
"""
