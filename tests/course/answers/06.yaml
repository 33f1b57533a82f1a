"06.1":
  right:
    - |
      revisions = lambda load, thread_id: [m.type for m in load(thread_id)["messages"][1:]].count("human")
    - |
      def revisions(load, thread_id):
          kinds = Counter(m.type for m in load(thread_id=thread_id).get("messages", []))
          return max(0, kinds["human"] - 1)
  wrong:
    - says: you returned 1, not 0
      code: |
        revisions = lambda load, thread_id: sum(m.type == "human" for m in load(thread_id)["messages"])
    - says: you returned 3, not 0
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
    - says: The agent of 'editor' wrote it
      code: |
        def who_wrote(load, thread_id, word):
            threads = [thread_id, *load(thread_id)["children"]]
            return {t for t in threads for m in load(t)["messages"] if m.type == "ai" and word in m.text}
    - says: only in a task or a result
      code: |
        def who_wrote(load, thread_id, word):
            state = load(thread_id)
            below = [t for child in state.get("children", {}) for t in who_wrote(load, child, word)]
            return below + [thread_id] * any(word in m.text for m in state["messages"])
    - says: There is no thread 'screenwriter'
      code: |
        def who_wrote(load, thread_id, word):
            state = load(thread_id)
            found = [thread_id] if any(m.type == "ai" and word in m.text for m in state["messages"]) else []
            for child in state.get("children", {}).values():
                found += who_wrote(load, child, word)
            return found
