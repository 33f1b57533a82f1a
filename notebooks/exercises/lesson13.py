"""The checks of lesson 13."""

from exercises import expect


def exercise_1(is_dead):
    for interval in (5, 0.2, 60):
        for beats, otherwise in [
            (0.5, "is on time, and you called it dead"),
            (2.9, "is only late, and you called it dead"),
            (3.1, "is dead, and you called it alive"),
        ]:
            silence = beats * interval
            expect(
                bool(is_dead(1000, 1000 + silence, interval)) == (beats > 3),
                f"a worker that beats every {interval} s and has been silent for {silence:g} s {otherwise}.",
            )
    return "One slow beat does not cost a worker its jobs."


def exercise_2(next_job):
    def chosen(*queue):
        """The position of the job that the answer picks. "a:todo" is a job on thread a."""
        pairs = [each.split(":") for each in queue]
        jobs = [{"id": n, "thread_id": thread, "state": state} for n, (thread, state) in enumerate(pairs)]
        job = next_job(jobs)
        expect(job is None or isinstance(job, dict), "return the job itself, or None.")
        return job and job["id"]

    expect(chosen("a:todo", "a:todo", "b:todo") == 0, "with nothing in progress, the oldest job goes first.")
    expect(
        chosen("a:doing", "a:todo") is None, "a job must wait while an earlier one on its thread is doing."
    )
    expect(chosen("a:doing", "a:todo", "b:todo") == 2, "one busy thread must not hold up the others.")
    expect(chosen("a:doing", "b:doing", "a:todo", "b:todo") is None, "several threads can be busy at once.")
    expect(chosen("a:done", "a:todo") == 1, "a job that is done holds up nothing, and is not run again.")
    expect(chosen() is None and chosen("a:done") is None, "with no job to do, return None.")
    return "Each thread keeps its order, and threads do not wait for each other."
