from school_actions.memory.query import LayerResult
from tests.audit.unplugs import replacing, wrapping

UNPLUGS = {
    "practice-has-no-memory": wrapping("stages.enrich", "Query", lambda real, **q: real(**q | {"amnesia": False})),
    "lesson-reaches-next-brief": replacing("memory.archival.gather", lambda *args: LayerResult()),
}
