"13.1":
  right:
    - |
      def is_dead(last_beat, now, interval):
          return (now - last_beat) / interval > 3
  wrong:
    - says: "returned None"
      code: |
        def is_dead(last_beat, now, interval):
            now - last_beat > 3 * interval
    - says: "exactly three is not more than three"
      code: |
        def is_dead(last_beat, now, interval):
            return now - last_beat >= 3 * interval
    - says: is only late
      code: |
        def is_dead(last_beat, now, interval):
            return now - last_beat > interval
    - says: returned False, and should return True
      code: |
        def is_dead(last_beat, now, interval):
            return (now - last_beat) // interval > 3
"13.2":
  right:
    - |
      def next_job(jobs):
          first = {}
          for job in jobs:
              if job["state"] != "done":
                  first.setdefault(job["thread_id"], job)
          return next((job for job in first.values() if job["state"] == "todo"), None)
  wrong:
    - says: must wait while an earlier one
      code: |
        def next_job(jobs):
            return next((job for job in jobs if job["state"] == "todo"), None)
    - says: must not hold up the others
      code: |
        def next_job(jobs):
            if all(job["state"] != "doing" for job in jobs):
                return next((job for job in jobs if job["state"] == "todo"), None)
    - says: holds up nothing
      code: |
        def next_job(jobs):
            for n, job in enumerate(jobs):
                if job["state"] == "todo" and all(other["thread_id"] != job["thread_id"] for other in jobs[:n]):
                    return job
