"14.1":
  right:
    - |
      async def no_spoilers(text):
          if text.casefold().count("butler"):
              raise ValueError("BUTLER is a spoiler")
    - |
      import re

      def no_spoilers(text):
          if found := re.search(r"\bbutler\b", text, re.I):
              raise ValueError(f"Remove {found[0]}")
          return text
  wrong:
    - says: "for 'It was the butler.' it returned None"
      code: |
        def no_spoilers(text):
            if "butler" in text.lower().split():
                raise ValueError("Do not mention the butler.")
    - says: it returned ValueError
      code: |
        def no_spoilers(text):
            if "butler" in text.lower():
                return ValueError("No butler.")
    - says: Name the word
      code: |
        def no_spoilers(text):
            if "butler" in text.lower():
                raise ValueError("Spoiler!")
    - says: for 'The Butler did it'
      code: |
        def no_spoilers(text):
            if "butler" in text:
                raise ValueError("No butler.")
"14.2":
  right:
    - |
      def due(order, messages):
          for name in order:
              results = [m for m in messages if m.type == "tool" and m.name == name]
              if not results:
                  return name
              if results[-1].status != "success":
                  break
  wrong:
    - says: After write has failed, return None
      code: |
        def due(order, messages):
            heard = {m.name for m in messages if m.type == "tool"}
            return next((name for name in order if name not in heard), None)
    - says: a draft and its revision
      code: |
        def due(order, messages):
            count = sum(m.type == "tool" for m in messages)
            return order[count] if count < len(order) else None
    - says: failed and then worked
      code: |
        def due(order, messages):
            results = [m for m in messages if m.type == "tool"]
            if all(m.status == "success" for m in results):
                return next((name for name in order if name not in {m.name for m in results}), None)
"14.3":
  right:
    - |
      def mend(kitchen):
          kitchen = kitchen.but(cook={"receives": "task", "sections": "Dinner"})
          return kitchen.but(host={"must_call": "call_cook_agent", "sections": "dinner"})
  wrong:
    - says: Say whom it must call
      code: |
        def mend(kitchen):
            return kitchen.but(cook={"receives": ["task"]})
    - says: Have it receive
      code: |
        def mend(kitchen):
            return kitchen.but(host={"must_call": ["cook"], "sections": ["Dinner"]})
    - says: Give the host the section
      code: |
        def mend(kitchen):
            return kitchen.but(host={"must_call": ["cook"]}, cook={"receives": ["task"]})
