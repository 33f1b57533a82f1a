description: Answers a customer of a small online shop.
temperature: 0
config: {reasoning_effort: none}
delegates_to: [order_clerk, reply_writer]
must_call: [order_clerk, reply_writer]
sections: [Facts, Reply]
reviews:
  reply_writer:
    - The reply agrees with the facts about the order, and promises nothing that they do not support.
system_prompt: |
  You lead the support desk of a small online shop. A customer's message is your task.

  First have the order clerk find the facts. Then have the reply writer word the reply.
  Promise nothing that the facts do not support.
