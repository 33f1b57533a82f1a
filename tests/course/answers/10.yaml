"10.1":
  right:
    - |
      def newsroom():
          return [["checker", "reporter"], *(["editor", to] for to in ("checker", "reporter"))]
  wrong:
    - says: the checker cannot message the reporter
      code: |
        def newsroom():
            return [("editor", "reporter"), ("editor", "checker"), ("reporter", "checker")]
    - says: reporter->editor is not needed
      code: |
        def newsroom():
            return [("editor", "reporter"), ("editor", "checker"), ("checker", "reporter"), ("reporter", "editor")]
    - says: nobody is called 'cheker'
      code: |
        def newsroom():
            return [("editor", "reporter"), ("editor", "cheker"), ("checker", "reporter")]
"10.2":
  right:
    - |
      def developer(state):
          if "invoice" not in state["messages"][-1].text:
              return Command(goto=END, update={"messages": [("ai", "Reload it.")]})
          return Command(goto=["ceo"], update={"active": "ceo", "messages": [("ai", "One moment.")]})
  wrong:
    - says: active is 'developer', not 'ceo'
      code: |
        def developer(state):
            return Command(goto="ceo") if "invoice" in state["messages"][-1].text else {}
    - says: goto names the next node
      code: |
        def developer(state):
            return {"active": "ceo"} if "invoice" in state["messages"][-1].text else {}
    - says: active is 'CEO', not 'ceo'
      code: |
        def developer(state):
            if "invoice" in state["messages"][-1].text:
                return Command(goto="ceo", update={"active": "CEO"})
            return {"messages": [("ai", "Try this.")]}
"10.3":
  right:
    - |
      def ask_for(schema, model, question, tries=3):
          if tries:
              try:
                  return model.with_structured_output(schema).invoke(question)
              except ValidationError as error:
                  return ask_for(schema, model, f"{question}\nNot like last time: {error}", tries - 1)
  wrong:
    - says: lacks the error
      code: |
        def ask_for(schema, model, question):
            for _ in range(3):
                try:
                    return schema.model_validate_json(model.invoke(question).text)
                except ValidationError:
                    pass
    - says: lost the question
      code: |
        def ask_for(schema, model, question):
            for _ in range(3):
                try:
                    return schema.model_validate_json(model.invoke(question).text)
                except ValidationError as error:
                    question = str(error)
    - says: You asked 10 times
      code: |
        def ask_for(schema, model, question):
            while True:
                try:
                    return schema.model_validate_json(model.invoke(question).text)
                except ValidationError as error:
                    question += str(error)
    - says: JSON input should be string
      code: |
        def ask_for(schema, model, question):
            messages = [question]
            for _ in range(3):
                try:
                    return schema.model_validate_json(model.invoke(messages))
                except ValidationError as error:
                    messages.append(str(error))
