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
"10.2":
  right:
    - |
      def developer(state):
          if "invoice" not in state["messages"][-1].text:
              return Command(goto=END, update={"messages": [("ai", "Reload it.")]})
          return Command(goto=["ceo"], update={"active": "ceo", "messages": [("ai", "One moment.")]})
  wrong:
    - says: Update who is active
      code: |
        def developer(state):
            return Command(goto="ceo") if "invoice" in state["messages"][-1].text else {}
    - says: Use goto
      code: |
        def developer(state):
            return {"active": "ceo"} if "invoice" in state["messages"][-1].text else {}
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
    - says: Send it the error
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
