"15.1":
  right:
    - |
      import uuid
      def make_receipt_tool(mail):
          async def receipt(booking: str, runtime: ToolRuntime[dict]):
              """Send a receipt."""
              mail.send(to=runtime.context["customer"], text=f"Receipt: {booking}", key=uuid.uuid5(uuid.NAMESPACE_URL, booking.upper()))
          return receipt
    - |
      def make_receipt_tool(mail):
          @tool
          def receipt(booking: str, runtime: ToolRuntime[dict]):
              """Send a receipt."""
              customer = runtime.context["customer"]
              mail.send(customer, "Thank you.", key=(customer, booking))
              return "Done."

          return receipt
  wrong:
    - says: a key that is the same in both calls
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Send a receipt."""
                mail.send(runtime.context["customer"], booking, key=runtime.tool_call_id)
                return "Sent."

            return send_receipt
    - says: Give each booking a key of its own
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Send a receipt."""
                mail.send(runtime.context["customer"], booking, key=runtime.context["customer"])
                return "Sent."

            return send_receipt
    - says: "raised KeyError: 'booking'"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Send a receipt."""
                mail.send(runtime.context["customer"], booking, key=runtime.context["booking"])
                return "Sent."

            return send_receipt
"15.2":
  right:
    - |
      def make_cancel_tool(bookings):
          def cancel(booking: str, runtime: ToolRuntime[dict]):
              """Cancel a booking."""
              if (booking, runtime.context["customer"]) not in bookings.items():
                  raise PermissionError("That is not one of your bookings.")
              bookings.pop(booking)
              return "Cancelled."

          return cancel
  wrong:
    - says: "would read 'It belongs to bob.'"
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel a booking."""
                if bookings.get(booking) != runtime.context["customer"]:
                    raise ValueError(f"It belongs to {bookings.get(booking)}.")
                del bookings[booking]
                return "Cancelled."

            return cancel
    - says: "returned 'No.'"
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if bookings.get(booking) != runtime.context:
                    return "No."
                del bookings[booking]
                return "Cancelled."
            return cancel
    - says: which is bob's, and `bookings` became
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str):
                """Cancel a booking."""
                bookings.pop(booking, None)
                return "Cancelled."

            return cancel
    - says: Let it choose only the booking
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, customer: str):
                """Cancel a booking."""
                if bookings.get(booking) == customer:
                    del bookings[booking]
                return "Done."

            return cancel
    - says: Do not say whose booking it is
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel a booking."""
                if bookings.get(booking) != runtime.context["customer"]:
                    return f"It belongs to {bookings.get(booking)}."
                del bookings[booking]
                return "Cancelled."

            return cancel
    - says: "raised KeyError: 'B-99'"
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel a booking."""
                if bookings[booking] != runtime.context["customer"]:
                    return "It is not yours."
                del bookings[booking]
                return "Cancelled."

            return cancel
"15.3":
  right:
    - |
      from langgraph.graph import MessagesState

      def make_usher():
          def enquire(state):
              return {"messages": [("ai", interrupt({"choose": "a seat"}))]}

          def confirm(state, runtime):
              name = runtime.context["customer"].title()
              return {"messages": [("ai", f"{name} sits in {state['messages'][-1].text.lower()}.")]}

          steps = StateGraph(MessagesState).add_sequence([enquire, confirm]).add_edge(START, "enquire")
          return Agent("seating", graph=steps)
  wrong:
    - says: return an Agent that holds the graph
      code: |
        def make_usher():
            return StateGraph(State).add_node("seat", lambda state: None).add_edge(START, "seat").compile()
    - says: the run never paused
      code: |
        def make_usher():
            def seat(state):
                return {"messages": [AIMessage("Which seat would you like?")]}

            return Agent("usher", graph=StateGraph(State).add_node(seat).add_edge(START, "seat"))
    - says: bob is signed in
      code: |
        def make_usher():
            def seat(state):
                return {"messages": [AIMessage(f"ann sits in {interrupt('Which seat?')}.")]}

            return Agent("usher", graph=StateGraph(State).add_node(seat).add_edge(START, "seat"))
    - says: "its graph raised KeyError: 'customer'"
      code: |
        def make_usher():
            def seat(state):
                return {"messages": [AIMessage(f"{interrupt('Which seat?')} for {state['customer']}.")]}

            return Agent("usher", graph=StateGraph(State).add_node(seat).add_edge(START, "seat"))
