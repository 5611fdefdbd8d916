from school_actions.agents.protocol import parse


def test_a_question_runs_on_to_the_next_status_and_no_other_line_does():
    said = "working: reading\nnoise\nblocked: Which one?\r\n\r\n  1. zero\r\n  2. an error\r\nworking: bye\nnoise"
    assert [status.text for status in parse(said)] == ["reading", "Which one?\n\n  1. zero\n  2. an error", "bye"]
