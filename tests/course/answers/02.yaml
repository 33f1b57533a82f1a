"02.1":
  right:
    - |
      from langchain_core.tools import StructuredTool
      async def _time(pages: float):
          return pages * 60
      running_time = StructuredTool.from_function(coroutine=_time, name="running_time", description="Seconds.")
    - |
      @tool
      def running_time(pages: float):
          """How many seconds a script of this many pages plays for."""
          return f"About {pages * 60:.0f} seconds."
    - |
      @tool
      def running_time(pages: float):
          """Seconds."""
          return f"{round(pages * 60)} seconds"
  wrong:
    - says: 1.5 pages play for 90 seconds
      code: |
        @tool
        def running_time(pages: float):
            """Seconds."""
            return int(pages) * 60
    - says: Keep @tool
      code: |
        running_time = lambda pages: pages * 60
"02.2":
  right:
    - |
      from langchain_core.messages import ToolMessage
      def run_calls(reply, tools):
          return [
              ToolMessage(each.invoke(call["args"]), tool_call_id=call["id"])
              for call in reply.tool_calls for each in tools if each.name == call["name"]
          ]
  wrong:
    - says: in the calls' order
      code: |
        def run_calls(reply, tools):
            return [t.invoke(call) for t in tools for call in reply.tool_calls if t.name == call["name"]]
    - says: Go by name
      code: |
        run_calls = lambda reply, tools: [tools[0].invoke(call) for call in reply.tool_calls]
    - says: must be a ToolMessage
      code: |
        def run_calls(reply, tools):
            return [{t.name: t for t in tools}[call["name"]].invoke(call["args"]) for call in reply.tool_calls]
    - says: three results
      code: |
        run_calls = lambda reply, tools: [tools[1].invoke(reply.tool_calls[0])]
"02.3":
  right:
    - |
      from langchain_core.messages import ToolMessage
      def run_safely(call, tools):
          for each in tools:
              if each.name == call["name"]:
                  return each.invoke(call)
          return ToolMessage(f"Try {[each.name for each in tools]}", tool_call_id=call["id"])
  wrong:
    - says: needs tool_call_id
      code: |
        from langchain_core.messages import ToolMessage
        def run_safely(call, tools):
            found = {t.name: t for t in tools}.get(call["name"])
            return found.invoke(call) if found else ToolMessage("Try shout or whisper.")
    - says: Return the error as a result
      code: |
        run_safely = lambda call, tools: {t.name: t for t in tools}[call["name"]].invoke(call)
    - says: list the tools' names
      code: |
        from langchain_core.messages import ToolMessage
        def run_safely(call, tools):
            found = {t.name: t for t in tools}.get(call["name"])
            return found.invoke(call) if found else ToolMessage("Error.", tool_call_id=call["id"])
