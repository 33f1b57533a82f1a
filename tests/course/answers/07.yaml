"07.1":
  right:
    - |
      def meant(thread_id):
          if not thread_id or thread_id.casefold() in ("none", "null"):
              return None
          return thread_id
  wrong:
    - says: means no thread
      code: |
        meant = lambda thread_id: None if thread_id in (None, "", "None", "null") else thread_id
    - says: is a real id
      code: |
        def meant(thread_id):
            return None if not thread_id or "none" in thread_id.lower() or "null" in thread_id.lower() else thread_id
"07.2":
  right:
    - |
      def lanes(calls):
          thread = lambda call: call["args"].get("thread_id")
          shared = [[call for call in calls if thread(call) == name] for name in set(map(thread, calls)) if name]
          return [[call] for call in calls if not thread(call)] + shared
  wrong:
    - says: its own lane
      code: |
        def lanes(calls):
            found = {}
            for call in calls:
                found.setdefault(call["args"].get("thread_id"), []).append(call)
            return list(found.values())
    - says: different lanes
      code: |
        lanes = lambda calls: [[call] for call in calls]
    - says: different threads, and share a lane
      code: |
        lanes = lambda calls: [calls]
    - says: has the thread_id None
      code: |
        from collections import defaultdict
        import copy
        def lanes(calls):
            by = defaultdict(list)
            for i, c in enumerate(copy.deepcopy(calls)):
                by[c["args"].get("thread_id", i)].append(c)
            return [*by.values()]
    - says: should be a list
      code: |
        def lanes(calls):
            by = {}
            for c in calls:
                by.setdefault(c["args"].get("thread_id") or c["id"], []).append(c)
            return by
"07.3":
  right:
    - |
      def with_own_ids(calls, taken):
          for call in calls:
              while not call["id"] or call["id"] in taken:
                  call["id"] = f"{call['id']}_again"
              taken.add(call["id"])
          return calls
  wrong:
    - says: good already
      code: |
        with_own_ids = lambda calls, taken: [{**call, "id": new_id()} for call in calls]
    - says: still share an id
      code: |
        def with_own_ids(calls, taken):
            return [call if call["id"] and call["id"] not in taken else {**call, "id": new_id()} for call in calls]
    - says: used earlier
      code: |
        def with_own_ids(calls, taken):
            for number, call in enumerate(calls):
                if not call["id"] or call["id"] in taken:
                    call["id"] = f"call_{number}"
                taken.add(call["id"])
            return calls
    - says: and is None
      code: |
        def with_own_ids(calls, taken):
            for c in calls:
                if not c.get("id") or c["id"] in taken:
                    c["id"] = new_id()
                taken.add(c["id"])
