from school_actions.core.config.policy import Sensitive
from school_actions.core.issue_file import task_id
from tests.audit.unplugs import replacing

UNPLUGS = {
    "sensitive-file-not-quoted": replacing("core.views.screened", lambda record, hidden: record),
    "sensitive-file-names-no-test": replacing("core.views.blanked", lambda name, known: name),
    "issue-file-not-stored-unawares": replacing("runtime.audience.opaque_id", task_id),
    "board-fails-closed": replacing("board.page.Sensitive", lambda **rules: Sensitive()),
}
