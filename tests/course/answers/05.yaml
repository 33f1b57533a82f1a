"05.1":
  right:
    - |
      def continue_thread(graph, task, thread_id):
          if graph.checkpointer.get(on(thread_id)) is None:
              raise KeyError(thread_id)
          return send(graph, task, thread_id)
  wrong:
    - says: "Your code raised KeyError: 'messages'"
      code: |
        def continue_thread(graph, task, thread_id):
            if not graph.get_state(on(thread_id)).values["messages"]:
                raise LookupError(f"There is no thread {thread_id}.")
            return send(graph, task, thread_id)
    - says: was accepted
      code: |
        def continue_thread(graph, task, thread_id):
            if graph.get_state(on(thread_id)) is None:
                raise LookupError(thread_id)
            return send(graph, task, thread_id)
    - says: refused a thread that exists
      code: |
        def continue_thread(graph, task, thread_id):
            if history(graph, thread_id):
                raise LookupError(thread_id)
            return send(graph, task, thread_id)
"05.2":
  right:
    - |
      async def forget(saver, film_id):
          ids = {c.config["configurable"]["thread_id"] async for c in saver.alist(None)}
          for t in ids:
              if t == film_id or t.startswith(film_id + "-"):
                  await saver.adelete_thread(t)
    - |
      def forget(saver, film_id):
          for each in list(saver.list(None)):
              if (found := each.config["configurable"]["thread_id"]).split("-")[0] == film_id:
                  saver.delete_thread(found)
  wrong:
    - says: Collect the ids first
      code: |
        def forget(saver, film_id):
            for each in saver.list(None):
                if (found := each.config["configurable"]["thread_id"]).split("-")[0] == film_id:
                    saver.delete_thread(found)
    - says: still stored
      code: |
        forget = lambda saver, film_id: saver.delete_thread(film_id)
    - says: also deleted ['f10']
      code: |
        def forget(saver, film_id):
            for each in list(saver.list(None)):
                if (found := each.config["configurable"]["thread_id"]).startswith(film_id):
                    saver.delete_thread(found)
