"""How well a model judges the shipped producer's sentences: `python -m tests.benchmarks.real_model judge`.

Each file in reports/ has a sound report, and the edits that plant one defect in it. A model wrote and
labelled them after the judge's prompt was settled. Tune on others, or the table stops meaning anything.
"""

import sys
from pathlib import Path

import yaml

import studio
from studio import Agency, Agent, ScriptedModel
from studio.config import settings

REPORTS = Path(__file__).with_name("reports")


def read(name):
    return yaml.safe_load((REPORTS / f"{name}.yml").read_bytes())


def with_defect(case):
    report = case["report"]
    for edit in case["edits"]:
        assert report.count(edit["old"]) == 1, edit["old"]
        report = report.replace(edit["old"], edit["new"])
    return report


def is_accepted(team, case, report):
    """Have the engine review a report. Only the verdict is the real model's, and the rest is scripted."""
    producer, name = team.agents["executive_producer"], case["agent"]
    script = read(case["script"]) if "script" in case else case
    reports = {"screenwriter": script["report"]} | {name: report}
    calls = [ScriptedModel.call(f"call_{each}_agent", task=case["brief"]) for each in reports]

    async def reply(request):
        if "response_format" not in request:
            return calls.pop(0) if calls else "Done."
        body = {"response_format": request["response_format"]}
        return (await studio.chat_model(producer).ainvoke(request["messages"], extra_body=body)).text

    workers = [
        Agent(each, "Write.", model=ScriptedModel([text]), receives=team.agents[each].receives)
        for each, text in reports.items()
    ]
    sentences = [each for each in producer.reviews[name] if isinstance(each, str)]
    keys = {"delegates_to": workers, "reviews": {name: sentences}, "max_revisions": 0}
    run = Agency(Agent(producer.name, "Review.", model=ScriptedModel(reply), **keys)).run(script["message"])
    [review] = run.reviews
    studio.delete_run(run.thread_id)
    print(f"    {review.outcome}. {review.reason}", file=sys.stderr)
    return review.met


def measure(names=None):
    """Print the table. Each verdict goes to standard error as it comes."""
    team, found = Agency.load(settings.packaged("llm_config")), {}
    for name in names or sorted(file.stem for file in REPORTS.glob("*.yml")):
        case = read(name)
        print(f"{name}, sound and then with its defect. {case['defect']}", file=sys.stderr)
        sound, flawed = (is_accepted(team, case, each) for each in (case["report"], with_defect(case)))
        found.setdefault(f"the {case['agent']}'s", []).append((not flawed, not sound))
    found["all"] = [each for verdicts in found.values() for each in verdicts]
    print("| reports | defects caught | sound reports sent back |\n|---|---|---|")
    for title, verdicts in found.items():
        caught, sent_back = map(sum, zip(*verdicts, strict=True))
        print(f"| {title} | {caught} of {len(verdicts)} | {sent_back} of {len(verdicts)} |")
