from pathlib import Path

import pytest

from studio.cli import main

CHECKS = """
def is_short(answer, task):
    return len(task) < 5

def has_seven(answer, task, context):
    return (task, context) == ("007", {"customer": 7})
"""


@pytest.fixture
def evaluate(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("llm_config").mkdir()
    Path("llm_config/poet.yml").write_text("system_prompt: Write.")
    Path("checks.py").write_text(CHECKS)

    def command(text, *arguments):
        Path("trial.yml").write_bytes(text.encode())
        with pytest.raises(SystemExit) as end:
            main(["evaluate", "trial.yml", *arguments])
        return end.value.code, *capsys.readouterr()

    return command


def test_min_score_gates_a_job(evaluate):
    text = "inputs: [ant, 42, a long one, bee]\ncriteria:\n  - checks.py:is_short\n"
    code, out, err = evaluate(text, "--min-score", "0.75", "--save", "kept")
    assert code == 0 and "3 of 4 runs met every criterion" in out and "Evaluated 4 of 4" in err

    code, out, err = evaluate(text, "--min-score", "0.8", "--baseline", "kept")
    assert code == 1 and "0.75, is below 0.8" in err
    assert "No different from the baseline" in out and "Paid: 0 model calls" in out


def test_a_gate_fails_if_its_sentences_were_not_judged(evaluate):
    text = "inputs: [ant]\ncriteria: [checks.py:is_short, It rhymes.]"
    assert evaluate(text)[0] == 0
    code, _, err = evaluate(text, "--min-score", "0.1")
    assert code == 1 and "not judged" in err


def test_a_file_as_windows_saves_it_keeps_its_messages_as_text_and_its_context_typed(evaluate):
    text = "\ufeffInputs:\n- message: 007\n  context: {customer: 7}\n"
    text += "criteria: checks.py:has_seven\nrepeat: '2'\n"
    code, out, _ = evaluate(text.replace("\n", "\r\n"), "--min-score", "1")
    assert code == 0 and "2 of 2 runs" in out


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "trial.yml:1: the file is empty. Write its inputs"),
        ("criteria: [It rhymes.]", "trial.yml:1: inputs must be a list"),
        ("inputs: [ant]", "criteria must be a list"),
        ("inputs: [ant]\ncritera: [x]", "trial.yml:2: unknown key 'critera'. Did you mean 'criteria'?"),
        ("criteria: [x]\ninputs:\n - New ending: it sinks", "put a message in quotes if it has a colon"),
        ("inputs: [ant]\ncriteria:\n - Tone: warm", "put a sentence in quotes if it has a colon"),
        ("inputs: [ant]\ncriteria:\n - x\n - checks.py:is_shrt", "trial.yml:4: 'checks.py:is_shrt'"),
        ("inputs: [ant]\ncriteria: [x]\nrepeat: often", "trial.yml:3: repeat must be"),
    ],
)
def test_a_mistake_in_the_file_is_named(evaluate, text, complaint):
    code, out, err = evaluate(text)
    assert (code, out) == (2, "") and complaint in err


def test_a_score_in_percent_is_refused(evaluate):
    code, _, err = evaluate("inputs: [ant]\ncriteria: [x]", "--min-score", "80")
    assert code == 2 and "from 0 to 1" in err


def test_a_place_that_cannot_be_saved_in_is_refused_before_any_run(evaluate):
    code, _, err = evaluate("inputs: [ant]\ncriteria: [x]", "--save", "checks.py")
    assert code == 2 and "Cannot write in checks.py" in err and "Evaluated" not in err
