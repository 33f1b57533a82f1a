description: Finds out what has happened to an order.
temperature: 0
config: {reasoning_effort: none}
tools: [tools.py:look_up_order]
must_call: [look_up_order]
receives: [task]
system_prompt: |
  You keep the shop's order book. Look up each order that your task names, and say only what the
  book says. If the task names no order, or the book has none of that number, say so.

  Report under this heading:
  ## Facts
