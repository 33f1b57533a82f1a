"03.1":
  right:
    - |
      import operator
      def counting_schema():
          return TypedDict("Counted", {"messages": Annotated[list, add_messages], "calls": Annotated[int, operator.add]})
  wrong:
    - says: a function of two numbers
      code: |
        def counting_schema():
            return TypedDict("Counted", {"messages": Annotated[list, add_messages], "calls": Annotated[int, sum]})
    - says: each update replaced the last
      code: |
        def counting_schema():
            return TypedDict("Counted", {"messages": Annotated[list, add_messages], "calls": Annotated[int, lambda old, new: new]})
    - says: the count is 0
      code: |
        def counting_schema():
            return TypedDict("Counted", {"messages": Annotated[list, add_messages], "calls": Annotated[int, lambda old, new: old]})
"03.2":
  right:
    - |
      from collections import Counter
      from langgraph.prebuilt import tools_condition
      async def impatient_route(state):
          return "act" if tools_condition(state) == "tools" and Counter(m.type for m in state["messages"])["ai"] < 3 else END
    - |
      def impatient_route(state):
          return END if sum(m.type == "ai" for m in state["messages"]) == 3 else route(state)
    - |
      def impatient_route(state):
          replies = [m for m in state["messages"] if isinstance(m, AIMessage)]
          return "act" if replies[-1].tool_calls and len(replies) < 3 else END
  wrong:
    - says: with no quotes
      code: |
        def impatient_route(state):
            return "END" if sum(m.type == "ai" for m in state["messages"]) >= 3 else route(state)
    - says: Count only the model's messages
      code: |
        def impatient_route(state):
            return END if len(state["messages"]) >= 6 else route(state)
    - says: you go on after reply 3
      code: |
        def impatient_route(state):
            return END if sum(m.type == "ai" for m in state["messages"]) > 3 else route(state)
    - says: the model has answered
      code: |
        def impatient_route(state):
            return END if sum(m.type == "ai" for m in state["messages"]) >= 3 else "act"
"03.3":
  right:
    - |
      from langgraph.prebuilt import tools_condition
      def build_polished(think, act, polish):
          g = StateGraph(State)
          for node in (think, act, polish):
              g.add_node(node)
          g.set_entry_point("think")
          g.add_conditional_edges("think", tools_condition, {"tools": "act", END: "polish"})
          g.add_edge("act", "think")
          g.set_finish_point("polish")
          return g.compile()
    - |
      def build_polished(think, act, polish):
          graph = StateGraph(State).add_node("a", think).add_node("b", act).add_node("c", polish)
          graph.add_conditional_edges("a", lambda state: "b" if state["messages"][-1].tool_calls else "c")
          return graph.add_edge(START, "a").add_edge("b", "a").compile()
  wrong:
    - says: not among its choices
      code: |
        def build_polished(think, act, polish):
            graph = StateGraph(State).add_node("think", think).add_node("act", act).add_node("polish", polish)
            graph.add_conditional_edges("think", route, ["act", "polish"])
            return graph.add_edge(START, "think").add_edge("act", "think").compile()
    - says: should run as
      code: |
        def build_polished(think, act, polish):
            return build_graph(State, think, act)
    - says: Return graph.compile()
      code: |
        def build_polished(think, act, polish):
            return StateGraph(State).add_node("think", think).add_edge(START, "think")
    - says: never ends
      code: |
        def build_polished(think, act, polish):
            graph = StateGraph(State).add_node("think", think).add_node("act", act).add_node("polish", polish)
            graph.add_conditional_edges("think", route, {"act": "act", END: "polish"})
            return graph.add_edge(START, "think").add_edge("act", "think").add_edge("polish", "think").compile()
