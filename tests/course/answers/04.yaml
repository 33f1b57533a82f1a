"04.1":
  right:
    - |
      def send_back(call, result, note, config):
          head, *_ = result.splitlines()
          return call.invoke(dict(task=f"Note: {note}", thread_id=head.removeprefix("Thread id: ")), config=config)
    - |
      def send_back(call, result, note, config):
          return call.invoke({"task": note, "thread_id": result.split()[2]}, config)
  wrong:
    - says: the caller's own thread
      code: |
        def send_back(call, result, note, config):
            return call.invoke({"task": note, "thread_id": config["configurable"]["thread_id"]}, config)
    - says: nothing around it
      code: |
        def send_back(call, result, note, config):
            return call.invoke({"task": note, "thread_id": result.splitlines()[0]}, config)
"04.2":
  right:
    - |
      def two_takes(graph, task):
          return f"Take 1: {send(graph, task, new_id())}\nTake 2: {send(graph, task, new_id())}"
    - |
      def two_takes(graph, task):
          stem = new_id()
          return send(graph, task, stem + "a"), send(graph, task, stem + "b")
  wrong:
    - says: both takes went to '<function new_id
      code: |
        def two_takes(graph, task):
            return [send(graph, task, new_id), send(graph, task, new_id)]
    - says: a thread of its own
      code: |
        def two_takes(graph, task):
            thread = new_id()
            return [send(graph, task, thread), send(graph, task, thread)]
    - says: Make new ids
      code: |
        two_takes = lambda graph, task: [send(graph, task, "one"), send(graph, task, "two")]
"04.3":
  right:
    - |
      def supervise(graph, task, review):
          thread, count = new_id(), 1
          report = send(graph, task, thread)
          while count < 3 and review(report):
              report, count = send(graph, f"Please revise: {review(report)}", thread), count + 1
          return report
  wrong:
    - says: over and over
      code: |
        def supervise(graph, task, review):
            report = send(graph, task, new_id())
            while review(report):
                pass
            return report
    - says: Your loop never stops
      code: |
        def supervise(graph, task, review):
            report = send(graph, task, thread := new_id())
            while note := review(report):
                report = send(graph, note, thread)
            return report
    - says: did not see its draft
      code: |
        def supervise(graph, task, review):
            for _ in range(3):
                report = send(graph, task, new_id())
                if not (task := review(report)):
                    break
            return report
    - says: You asked for 4
      code: |
        def supervise(graph, task, review):
            report = send(graph, task, thread := new_id())
            for _ in range(3):
                if note := review(report):
                    report = send(graph, note, thread)
            return report
    - says: not sent the note
      code: |
        def supervise(graph, task, review):
            thread = new_id()
            for _ in range(3):
                if not review(report := send(graph, task, thread)):
                    break
            return report
