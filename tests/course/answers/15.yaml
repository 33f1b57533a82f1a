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
    - |
      def make_receipt_tool(mail):
          def send_receipt(booking: str, runtime: ToolRuntime[dict]):
              """Email the customer the receipt for a booking."""
              mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=booking)
              return "Sent."

          return send_receipt
    - |
      import hashlib

      def make_receipt_tool(mail):
          @tool("email_receipt", description="Email a receipt.")
          async def send(booking: str, runtime: ToolRuntime[dict]) -> str:
              key = hashlib.sha256(booking.encode()).hexdigest()
              mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=key)
              return "Sent."

          return send
    - |
      class Receipts:
          def __init__(self, mail):
              self.mail = mail

          def send_receipt(self, booking: str, runtime: ToolRuntime[dict]):
              """Email the customer the receipt for a booking."""
              self.mail.send(runtime.context["customer"], f"Your receipt for {booking}.", f"receipt:{booking}")
              return "Sent."

      def make_receipt_tool(mail):
          return Receipts(mail).send_receipt
    - |
      def make_receipt_tool(mail):
          def send_receipt(booking: str, runtime: ToolRuntime[dict]):
              """Email the customer the receipt for a booking."""
              name = runtime.context["customer"]
              my_key = "receipt" + "_" + name + "_" + str(booking)
              print("the key is", my_key)
              try:
                  mail.send(name, "Your receipt for " + booking, key=my_key)
              except ConnectionError:
                  mail.send(name, "Your receipt for " + booking, key=my_key)
              return "Sent."

          return send_receipt
    - |
      from langchain_core.tools import StructuredTool

      def make_receipt_tool(mail):
          def send(booking: str, runtime: ToolRuntime[dict]):
              text = f"Your receipt for {booking}."
              mail.send(to=runtime.context["customer"], text=text, key=text)

          return StructuredTool.from_function(send, name="receipt", description="Email a receipt.")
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
    - says: "another number in each process"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=hash(booking))
                return "Sent."

            return send_receipt
    - says: "a key that is the same in both calls"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=f"{booking}-{runtime.tool_call_id}")
                return "Sent."

            return send_receipt
    - says: "its key was 'receipt-{booking}' too"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key="receipt-{booking}")
                return "Sent."

            return send_receipt
    - says: "was sent with no key"
      code: |
        def make_receipt_tool(mail):
            done = set()

            @tool
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                if booking not in done:
                    mail.send(runtime.context["customer"], f"Your receipt for {booking}.")
                    done.add(booking)
                return "Sent."

            return send_receipt
    - says: "in a new conversation, sent a second receipt"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=f"{runtime.config['configurable']['thread_id']}/{booking}")
                return "Sent."

            return send_receipt
    - says: "the same in every process"
      code: |
        def make_receipt_tool(mail):
            def send_receipt(booking: str, runtime: ToolRuntime[dict]):
                """Email the customer the receipt for a booking."""
                mail.send(runtime.context["customer"], f"Your receipt for {booking}.", key=f"receipt-{hash(booking)}")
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
    - |
      def make_cancel_tool(bookings):
          def cancel(booking: str, runtime: ToolRuntime[dict]):
              """Cancel one of the customer's bookings."""
              me = runtime.context["customer"]
              if booking in bookings:
                  if bookings[booking] == me:
                      del bookings[booking]
                      return "Your booking is cancelled."
                  else:
                      return "Sorry " + me + ", you cannot cancel that booking."
              else:
                  return "There is no such booking."

          return cancel
    - |
      def make_cancel_tool(bookings):
          def cancel(booking: str, runtime: ToolRuntime[dict]):
              """Cancel."""
              return bookings.pop(booking) and "Done." if bookings.get(booking) == runtime.context["customer"] else "No."
          return cancel
    - |
      class Desk:
          def __init__(self, bookings):
              self.bookings = bookings

          def cancel(self, booking: str, runtime: ToolRuntime[dict]) -> dict:
              """Cancel one of the customer's bookings."""
              if self.bookings.get(booking) != runtime.context["customer"]:
                  return {"ok": False, "reason": "That cannot be cancelled."}
              del self.bookings[booking]
              return {"ok": True}

      def make_cancel_tool(bookings):
          return Desk(bookings).cancel
    - |
      def make_cancel_tool(bookings):
          @tool
          async def cancel_booking(booking: str, runtime: ToolRuntime[dict]) -> str:
              """Cancel one of the customer's bookings."""
              mine = [number for number, owner in bookings.items() if owner == runtime.context["customer"]]
              if booking not in mine:
                  return f"{booking} is not yours. You have: {', '.join(mine)}."
              bookings.pop(booking)
              return f"Cancelled {booking}."

          return cancel_booking
    - |
      from langchain_core.tools import ToolException

      def make_cancel_tool(bookings):
          @tool
          def cancel(booking: str, runtime: ToolRuntime[dict]):
              """Cancel one of the customer's bookings."""
              match bookings.get(booking):
                  case owner if owner == runtime.context["customer"]:
                      del bookings[booking]
                  case _:
                      raise ToolException("You have no such booking.")

          cancel.handle_tool_error = True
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
    - says: "her model read 'null'. Return a refusal in words"
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if booking not in bookings:
                    return "There is no such booking."
                if bookings[booking] == runtime.context["customer"]:
                    del bookings[booking]
                    return "Cancelled."

            return cancel
    - says: "`bookings` became {'B-18': 'ann'}"
      code: |
        def make_cancel_tool(bookings):
            @tool
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if bookings.pop(booking, None) != runtime.context["customer"]:
                    return "You have no such booking."
                return "Cancelled."

            return cancel
    - says: "just as for her own"
      code: |
        def make_cancel_tool(bookings):
            async def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if bookings.get(booking) == runtime.context["customer"]:
                    del bookings[booking]
                return f"Cancelled {booking}."

            return cancel
    - says: "bob could not cancel his own B-42"
      code: |
        def make_cancel_tool(bookings):
            def cancel(booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if bookings.get(booking) != "ann":
                    return "You have no such booking."
                del bookings[booking]
                return "Cancelled."

            return cancel
    - says: "It should leave {'B-18': 'ann', 'B-42': 'bob'}"
      code: |
        class Desk:
            def __init__(self, bookings):
                self.bookings = dict(bookings)

            def cancel(self, booking: str, runtime: ToolRuntime[dict]):
                """Cancel one of the customer's bookings."""
                if self.bookings.get(booking) != runtime.context["customer"]:
                    return "You have no such booking."
                del self.bookings[booking]
                return "Cancelled."

        def make_cancel_tool(bookings):
            return Desk(bookings).cancel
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
