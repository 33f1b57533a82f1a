"01.1":
  right:
    - |
      def follow_up(model, task, draft, note):
          return model.invoke([("system", "Revise."), ("user", task), ("ai", draft.text), ("user", note)])
  wrong:
    - says: a message is made from a text
      code: |
        def follow_up(model, task, draft, note):
            from langchain_core.messages import AIMessage
            return model.invoke([HumanMessage(task), AIMessage(draft), HumanMessage(note)])
    - says: the task must come before the draft
      code: |
        follow_up = lambda model, task, draft, note: model.invoke([draft, task, note])
    - says: not sent the draft
      code: |
        follow_up = lambda model, task, draft, note: model.invoke([task, note])
    - says: after the draft
      code: |
        follow_up = lambda model, task, draft, note: model.invoke([note, draft, task])
"01.2":
  right:
    - |
      import re
      missing = lambda report, headings: set(headings) - set(re.findall(r"(?m)^## (.*)$", report))
  wrong:
    - says: not as a line of its own
      code: |
        missing = lambda report, headings: [h for h in headings if f"## {h}\n" not in report]
    - says: not as a heading
      code: |
        missing = lambda report, headings: [h for h in headings if h not in report]
    - says: only starts with Title
      code: |
        missing = lambda report, headings: [h for h in headings if f"## {h}" not in report]
    - says: though nothing is under Title
      code: |
        def missing(report, headings):
            return [h for h in headings if not section(report, h)]
"01.3":
  right:
    - |
      def insist(model, task):
          reply = model.invoke(task)
          return reply.text if "## Ending" in reply.text else model.invoke([task, reply, ("system", "Add ## Ending")]).text
    - |
      def insist(model, task):
          messages = [task]
          for _ in range(2):
              text = model.invoke(messages).text
              if "## Ending" in text:
                  break
              messages += [("ai", text), "Please add an ending."]
          return text
  wrong:
    - says: you ask a second time
      code: |
        def insist(model, task):
            reply = model.invoke(task)
            if "## Ending" not in reply:
                reply = model.invoke([task, reply, "Add ## Ending"])
            return reply.text
    - says: lacks the faulty reply
      code: |
        def insist(model, task):
            text = model.invoke(task).text
            return text if "## Ending" in text else model.invoke(task + " Add an Ending.").text
    - says: a third time
      code: |
        def insist(model, task):
            messages = [task]
            while "## Ending" not in (reply := model.invoke(messages)).text:
                messages += [reply, "Add the Ending."]
            return reply.text
    - says: Return its .text
      code: |
        insist = lambda model, task: model.invoke(task)
