"""`school context`: what each layer of memory gives for an issue, and why."""

import argparse
import os
import textwrap

from school_actions.cli.inputs import read_issue
from school_actions.cli.output import Output, table
from school_actions.core import privacy
from school_actions.core.records.memory import LAYERS, Context
from school_actions.core.text import count
from school_actions.memory.recall import Query, recall
from school_actions.runtime.school import open_school

_LISTED = 10


def run(args: argparse.Namespace, out: Output) -> int:
    issue = read_issue(args.issue_file)
    with open_school(args.repo, os.environ, out.say) as school:
        config = school.config
        # A sensitive task goes to a model that may see everything. Any other is shown as most models would get it.
        files = school.trees.entries(school.policy) if config.sensitive.paths else ()
        sensitive = privacy.is_sensitive(config.sensitive, issue, files=files)
        query = Query(
            issue,
            tree=school.policy,
            policy=school.policy,
            cycle=f"loop-{school.now():%Y%m%d-%H%M%S}",
            hidden=() if sensitive else config.sensitive.paths,
            sensitive=sensitive,
        )
        context = recall(school.trees, config, school.state.read(), query, os.environ)
    for note in context.notes:
        out.say(f"warning: {note}")
    out.result(context.model_dump(mode="json"), _plain(context))
    return 0


def _plain(context: Context) -> str:
    rows = [(file.path, f"{file.score:.1f}", file.why) for file in context.files[:_LISTED]]
    blocks = [table(("File", "Score", "Why"), rows)] * bool(rows)
    for number, layer in enumerate(LAYERS):
        items = context.layers.of(layer)
        lines = [f"Layer {number}, {layer}: " + (count(len(items), "item") if items else context.empty[layer])]
        for item in items:
            lines += [f"  {item.source}: {item.why}", textwrap.indent(item.text, "    | ")]
        blocks.append("\n".join(lines))
    left = f" Left out for lack of room: {', '.join(context.left_out)}." if context.left_out else ""
    return "\n\n".join([*blocks, f"About {context.tokens} of {context.budget} tokens (memory.tokens).{left}"])
