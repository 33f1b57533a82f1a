"18.1":
  right:
    - |
      from langchain_core.messages import HumanMessage

      @wrap_model_call
      def keep_the_idea(request, handler):
          turn = []
          for message in request.messages[1:]:
              if isinstance(message, HumanMessage):
                  turn = []
              turn.append(message)
          return handler(request.override(messages=[request.messages[0]] + turn))
    - |
      keep_the_idea = wrap_model_call(lambda r, h: h(r.override(messages=[
          m for i, m in enumerate(r.messages) if i == 0 or all(x.type != "human" for x in r.messages[i + 1:])
      ])))
    - |
      from langchain.agents.middleware import AgentMiddleware

      class KeepTheIdea(AgentMiddleware):
          def wrap_model_call(self, request, handler):
              first, *rest = request.messages
              turn = []
              while rest and not (turn and turn[0].type == "human"):
                  turn.insert(0, rest.pop())
              return handler(request.override(messages=[first, *turn]))

      keep_the_idea = KeepTheIdea()
    - |
      @wrap_model_call
      async def keep_the_idea(request, handler):
          messages = request.messages
          start = [at for at, message in enumerate(messages) if message.type == "human"][-1]
          return await handler(request.override(messages=messages if start == 0 else [messages[0], *messages[start:]]))
    - |
      @wrap_model_call(name="Idea")
      def keep_the_idea(request, handler):
          messages = request.state["messages"]
          back = [message.type for message in reversed(messages)].index("human") + 1
          once = {message.id: message for message in [messages[0], *messages[-back:]]}
          return handler(request.override(messages=list(once.values())))
  wrong:
    - says: "sent ['The idea', 'The idea'], not ['The idea']"
      code: |
        @wrap_model_call
        def keep_the_idea(request, handler):
            messages = request.messages
            start = max(at for at, message in enumerate(messages) if message.type == "human")
            return handler(request.override(messages=[messages[0]] + messages[start:]))
    - says: "sent ['The idea', 'A result'], not"
      code: |
        @wrap_model_call
        def keep_the_idea(request, handler):
            return handler(request.override(messages=request.messages[:1] + request.messages[1:][-1:]))
    - says: "not all 14. Change only the request"
      code: |
        from langchain.agents.middleware import before_model
        from langchain_core.messages import RemoveMessage

        @before_model
        def keep_the_idea(state, runtime):
            messages = state["messages"]
            start = max(at for at, message in enumerate(messages) if message.type == "human")
            return {"messages": [RemoveMessage(message.id) for message in messages[1:start]]}
    - says: "at call 3 the model was sent"
      code: |
        from langchain.agents.middleware import AgentMiddleware

        class KeepTheIdea(AgentMiddleware):
            def wrap_model_call(self, request, handler):
                messages = request.messages
                start = max(at for at, message in enumerate(messages) if message.type == "human")
                request.override(messages=messages[:1] + messages[max(start, 1):])
                return handler(request)

        keep_the_idea = KeepTheIdea()
    - says: "at call 7 the model was sent"
      code: |
        @wrap_model_call
        def keep_the_idea(request, handler):
            texts = [message.text for message in request.messages]
            latest = [message.text for message in request.messages if message.type == "human"][-1]
            start = texts.index(latest)
            return handler(request.override(messages=request.messages[:1] + request.messages[max(start, 1):]))
    - says: "that is no middleware"
      code: |
        def keep_the_idea(request, handler):
            messages = request.messages
            start = max(at for at, message in enumerate(messages) if message.type == "human")
            return handler(request.override(messages=messages[:1] + messages[max(start, 1):]))
    - says: "your middleware returned None"
      code: |
        @wrap_model_call
        def keep_the_idea(request, handler):
            messages = request.messages
            start = max(at for at, message in enumerate(messages) if message.type == "human")
            handler(request.override(messages=messages[:1] + messages[max(start, 1):]))
"18.2":
  right:
    - |
      def forget(runtime: ToolRuntime[dict]) -> str:
          """Forget the user's tastes."""
          user = runtime.context["user"]
          keys = []
          while True:
              page = runtime.store.search(("tastes", user), limit=10, offset=len(keys))
              if len(page) == 0:
                  break
              for item in page:
                  keys.append(item.key)
          for key in keys:
              runtime.store.delete(("tastes", user), key)
          return "I forgot " + str(len(keys)) + " things."
    - |
      import sys

      def forget(runtime: ToolRuntime[dict]):
          """Forget."""
          [runtime.store.delete(i.namespace, i.key) for i in runtime.store.search(("tastes", runtime.context["user"]), limit=sys.maxsize)]
    - |
      from langchain_core.tools import tool

      @tool("forget_me")
      def forget(runtime: ToolRuntime[dict]) -> str:
          """Forget the user's tastes."""
          namespace = "tastes", runtime.context["user"]
          while found := runtime.store.search(namespace, limit=1):
              runtime.store.put(namespace, found[0].key, None)
          return "Forgotten."
    - |
      async def forget(runtime: ToolRuntime[dict]) -> str:
          """Forget the user's tastes."""
          namespace = ("tastes", runtime.context["user"])
          while items := await runtime.store.asearch(namespace, limit=100):
              for item in items:
                  await runtime.store.adelete(namespace, item.key)
          return "Forgotten."
    - |
      from langgraph.store.base import PutOp

      class Tastes:
          def forget(self, runtime: ToolRuntime[dict]) -> str:
              """Forget the user's tastes."""
              while items := runtime.store.search(("tastes", runtime.context["user"]), limit=500):
                  runtime.store.batch([PutOp(item.namespace, item.key, None) for item in items])
              return "Forgotten."

      forget = Tastes().forget
  wrong:
    - says: "1190 of that user's 1200 tastes"
      code: |
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            namespace = ("tastes", runtime.context["user"])
            for item in runtime.store.search(namespace):
                runtime.store.delete(namespace, item.key)
            return "Forgotten."
    - says: "also emptied ('tastes', 'bob')"
      code: |
        from langchain_core.tools import tool

        @tool
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            while items := runtime.store.search(("tastes",)):
                for item in items:
                    runtime.store.delete(item.namespace, item.key)
            return "Forgotten."
    - says: "600 of that user's 1200 tastes"
      code: |
        async def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            namespace, offset = ("tastes", runtime.context["user"]), 0
            while items := await runtime.store.asearch(namespace, offset=offset):
                for item in items:
                    await runtime.store.adelete(namespace, item.key)
                offset += len(items)
            return "Forgotten."
    - says: ", 200 of that user's 1200 tastes"
      code: |
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            for item in runtime.store.search(("tastes", runtime.context["user"]), limit=1000):
                runtime.store.delete(item.namespace, item.key)
            return "Forgotten."
    - says: "{'user': 'cy'}, 1200 of"
      code: |
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            while items := runtime.store.search(("tastes", "ann")):
                for item in items:
                    runtime.store.delete(("tastes", "ann"), item.key)
            return "Forgotten."
    - says: "called your tool with no arguments"
      code: |
        def forget(user: str, runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            while items := runtime.store.search(("tastes", user)):
                for item in items:
                    runtime.store.delete(("tastes", user), item.key)
            return "Forgotten."
    - says: "also emptied ('orders', 'ann')"
      code: |
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            for namespace in runtime.store.list_namespaces(suffix=(runtime.context["user"],)):
                while items := runtime.store.search(namespace):
                    for item in items:
                        runtime.store.delete(namespace, item.key)
            return "Forgotten."
    - says: "found the same 3 items each time"
      code: |
        def forget(runtime: ToolRuntime[dict]) -> str:
            """Forget the user's tastes."""
            while items := runtime.store.search(("tastes", runtime.context["user"])):
                for item in items:
                    runtime.store.delete(("tastes",), item.key)
            return "Forgotten."
"18.3":
  right:
    - |
      def end_of_turn(graph, thread_id, number):
          steps = list(graph.get_state_history({"configurable": {"thread_id": thread_id}}))
          steps.reverse()
          count = 0
          for step in steps:
              if len(step.next) == 0:
                  count = count + 1
                  if count == number:
                      return step.config
    - |
      end_of_turn = lambda g, t, n: [s.config for s in g.get_state_history(on(t)) if s.next == ()][::-1][n - 1]
    - |
      class Turns:
          def __init__(self, graph, thread_id):
              self.steps = graph.get_state_history(on(thread_id))

          def __getitem__(self, number):
              for step in self.steps:
                  if not step.next and sum(each.type == "human" for each in step.values["messages"]) == number:
                      return step
              raise IndexError(number)

      def end_of_turn(graph, thread_id, number):
          return Turns(graph, thread_id)[number].config
    - |
      def end_of_turn(graph, thread_id: str, number: int) -> dict:
          steps = sorted(graph.get_state_history(on(thread_id)), key=lambda step: step.metadata["step"])
          ids = [step.config["configurable"]["checkpoint_id"] for step in steps if not step.tasks]
          return {"configurable": {"thread_id": thread_id, "checkpoint_id": ids[number - 1]}}
    - |
      def end_of_turn(graph, thread_id, number):
          starts = list(graph.get_state_history(on(thread_id), filter={"source": "input"}))[::-1]
          if number == len(starts):
              return graph.get_state(on(thread_id)).config
          return starts[number].parent_config
  wrong:
    - says: "ends with 'Answer 4', not 'Answer 1'"
      code: |
        def end_of_turn(graph, thread_id, number):
            ends = [step for step in graph.get_state_history(on(thread_id)) if not step.next]
            return ends[number - 1].config
    - says: "it returned a StateSnapshot"
      code: |
        end_of_turn = lambda g, t, n: [s for s in g.get_state_history(on(t)) if not s.next][-n]
    - says: "ends with '(a tool call)', not 'Answer 1'"
      code: |
        def end_of_turn(graph, thread_id, number):
            steps = list(graph.get_state_history(on(thread_id)))
            steps.reverse()
            return steps[3 * number - 1].config
    - says: "ends with 'Answer 2', not 'Answer 1'"
      code: |
        def end_of_turn(graph, thread_id, number):
            ends = [step for step in graph.get_state_history(on(thread_id)) if not step.next]
            return list(reversed(ends))[number].config
    - says: "the following turn has begun"
      code: |
        def end_of_turn(graph, thread_id, number):
            for step in graph.get_state_history(on(thread_id)):
                if sum(message.type == "human" for message in step.values["messages"]) == number:
                    return step.config
    - says: "Return a step's whole config"
      code: |
        def end_of_turn(graph, thread_id, number):
            return [step for step in graph.get_state_history(on(thread_id)) if not step.next][-number].config["configurable"]
