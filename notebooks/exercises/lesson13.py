"""The checks of lesson 13."""

from exercises import expect


def exercise_1(is_dead):
    for interval in (5, 0.25, 60):  # a float holds three of each exactly
        for beats, verdict in [
            (0.5, "is on time"),
            (2.5, "is only late"),
            (3.25, "is dead"),
            (10, "is dead"),
            (3, "is only late, because exactly three is not more than three"),
        ]:
            now = 1000 + beats * interval
            got = is_dead(1000, now, interval)
            expect(
                got == (beats > 3),
                f"is_dead(1000, {now:g}, {interval}) returned {got!r}, and should return {beats > 3}. "
                f"After {beats} intervals of silence, a worker {verdict}.",
            )
    return "One slow beat does not cost a worker its jobs."


def exercise_2(next_job):
    for queue, position, rule in [
        ("a:todo, a:todo, b:todo", 0, "With nothing in progress, the oldest job goes first."),
        ("b:todo, a:todo", 0, "With nothing in progress, the oldest job goes first."),
        ("a:doing, a:todo", None, "A job must wait while an earlier one on its thread is doing."),
        ("a:doing, a:todo, b:todo", 2, "One busy thread must not hold up the others."),
        ("a:doing, b:doing, a:todo, b:todo", None, "Several threads can be busy at once."),
        ("a:done, a:todo", 1, "A job that is done holds up nothing, and is not run again."),
        ("a:done", None, "There is no job to do."),
        ("", None, "There is no job to do."),
    ]:
        pairs = [each.split(":") for each in queue.split(", ") if each]
        jobs = [{"id": n, "thread_id": thread, "state": state} for n, (thread, state) in enumerate(pairs)]
        got = next_job(jobs)
        given = f"for the jobs [{queue}], as thread:state with ids from 0, it returned {got!r}"
        expect(got is None or isinstance(got, dict), f"{given}. Return the job itself, or None.")
        right = got is None if position is None else got and got.get("id") == position
        expect(
            right, f"{given}, and should return {position if position is None else f'job {position}'}. {rule}"
        )
    return "Each thread keeps its order, and threads do not wait for each other."
