"06.1":
  right:
    - |
      revisions = lambda load, thread_id: [m.type for m in load(thread_id)["messages"][1:]].count("human")
  wrong:
    - says: The first task is not a revision
      code: |
        revisions = lambda load, thread_id: sum(m.type == "human" for m in load(thread_id)["messages"])
    - says: Count only the tasks
      code: |
        revisions = lambda load, thread_id: len(load(thread_id)["messages"]) - 1
"06.2":
  right:
    - |
      def who_wrote(load, thread_id, word):
          queue = [thread_id]
          for each in queue:
              queue += load(each).get("children", {})
          return {t for t in queue for m in load(t)["messages"] if m.type == "ai" and word in m.text}
  wrong:
    - says: Look at every depth
      code: |
        def who_wrote(load, thread_id, word):
            threads = [thread_id, *load(thread_id)["children"]]
            return {t for t in threads for m in load(t)["messages"] if m.type == "ai" and word in m.text}
    - says: the agent's own messages
      code: |
        def who_wrote(load, thread_id, word):
            state = load(thread_id)
            below = [t for child in state.get("children", {}) for t in who_wrote(load, child, word)]
            return below + [thread_id] * any(word in m.text for m in state["messages"])
