"09.1":
  right:
    - |
      def needs_a_person(call):
          if call["name"] != "send_email":
              return False
          return call["args"]["to"].lower().rpartition("@")[2] != "studio.example"
  wrong:
    - says: only looks like ours
      code: |
        def needs_a_person(call):
            return call["name"] == "send_email" and "@studio.example" not in call["args"]["to"]
    - says: spy@notstudio.example
      code: |
        def needs_a_person(call):
            return call["name"] == "send_email" and not call["args"]["to"].endswith("studio.example")
    - says: no need to ask
      code: |
        def needs_a_person(call):
            return call["name"] == "send_email"
"09.2":
  right:
    - |
      def make_booking(pay):
          def book(state):
              answer = interrupt({"question": "Pay?"})
              if answer != "yes":
                  return {"messages": ["Not booked."]}
              pay()
              return {"messages": ["Booked."]}
          return book
    - |
      def make_booking(pay):
          async def book(state):
              if interrupt("Pay?") == "yes":
                  pay()
              return state
          return book
  wrong:
    - says: Ask first
      code: |
        def make_booking(pay):
            def book(state):
                pay()
                interrupt("Was that all right?")
            return book
    - says: after 'no' it called pay() 1
      code: |
        def make_booking(pay):
            def book(state):
                if interrupt("Pay?"):
                    pay()
            return book
"09.3":
  right:
    - |
      def settle(agency, run, allowed):
          while run.state == "paused":
              for call in run.waiting:
                  if allowed(call):
                      run = agency.resume(run.thread_id, approve=True, call=call.call_id)
                  else:
                      run = agency.resume(run.thread_id, reject="No.", call=call.call_id)
          return run
  wrong:
    - says: Go on until none is waiting
      code: |
        def settle(agency, run, allowed):
            for call in run.waiting:
                decision = {"approve": True} if allowed(call) else {"reject": "No."}
                run = agency.resume(run.thread_id, call=call.call_id, **decision)
            return run
    - says: the spy was sent
      code: |
        def settle(agency, run, allowed):
            while run.waiting:
                run = agency.resume(run.thread_id, approve=True, call=run.waiting[0].call_id)
            return run
    - says: go on with the new run that resume returns
      code: |
        def settle(agency, run, allowed):
            while run.waiting:
                call = run.waiting[0]
                how = {"approve": True} if allowed(call) else {"reject": "No."}
                agency.resume(run.thread_id, call=call.call_id, **how)
            return run
