"08.1":
  right:
    - |
      def pause(attempt, retry_after):
          if retry_after is not None:
              return float(retry_after)
          return 30 if attempt > 5 else 2**attempt / 2
  wrong:
    - says: the server said 0
      code: |
        pause = lambda attempt, retry_after: retry_after or min(2 ** (attempt - 1), 30)
    - says: stop growing
      code: |
        pause = lambda attempt, retry_after: 2 ** (attempt - 1) if retry_after is None else retry_after
    - says: first five pauses
      code: |
        pause = lambda attempt, retry_after: min(2**attempt, 30) if retry_after is None else retry_after
"08.2":
  right:
    - |
      def book(bookings, place, call_id):
          if (place, call_id) not in bookings:
              bookings[place, call_id] = True
          return "Booked."
    - |
      def book(bookings, place, call_id):
          if (place, call_id) in bookings:
              return "Already done."
          bookings[place, call_id] = {"place": place, "status": "held"}
          return "OK"
  wrong:
    - says: a repeat of the same call
      code: |
        def book(bookings, place, call_id):
            bookings[new_id()] = place
            return "Booked."
    - says: a new call for the same place
      code: |
        def book(bookings, place, call_id):
            bookings[place] = call_id
            return "Booked."
    - says: Only bookings outlives a crash
      code: |
        seen = set()
        def book(bookings, place, call_id):
            if call_id not in seen:
                seen.add(call_id)
                bookings[len(bookings)] = place
            return f"Booked the {place}."
"08.3":
  right:
    - |
      from langchain_core.messages import ToolMessage
      def closing(messages):
          waiting = {}
          for message in messages:
              waiting |= {call["id"]: call for call in getattr(message, "tool_calls", [])}
              waiting.pop(getattr(message, "tool_call_id", None), None)
          return [ToolMessage("Interrupted.", tool_call_id=call_id) for call_id in waiting]
  wrong:
    - says: a call is left open
      code: |
        from langchain_core.messages import ToolMessage
        def closing(messages):
            calls = getattr(messages[-1], "tool_calls", []) if messages else []
            return [ToolMessage("Interrupted.", tool_call_id=call["id"]) for call in calls]
    - says: has the tool_call_id 'a' already
      code: |
        from langchain_core.messages import ToolMessage
        def closing(messages):
            calls = [call for message in messages for call in getattr(message, "tool_calls", [])]
            return [ToolMessage("Interrupted.", tool_call_id=call["id"]) for call in calls]
