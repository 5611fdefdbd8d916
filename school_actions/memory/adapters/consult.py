"""Asking the configured adapters. One that fails is reported, and the built-in layer serves alone."""

from collections.abc import Callable, Iterator

from school_actions.core.config.memory import Adapter
from school_actions.core.errors import SchoolError
from school_actions.core.records.memory import Item, Layer
from school_actions.core.text import one_line
from school_actions.memory.adapters import cocoindex, engram, serena
from school_actions.memory.adapters.base import AdapterInput
from school_actions.memory.query import LayerResult

_ADAPTERS: dict[Adapter, tuple[Layer, Callable[[AdapterInput], list[Item]]]] = {
    "cocoindex": ("structural", cocoindex.ask),
    "serena": ("structural", serena.ask),
    "engram": ("archival", engram.ask),
}


def consult(request: AdapterInput) -> Iterator[tuple[Layer, LayerResult]]:
    for name in dict.fromkeys(request.config.memory.adapters):
        layer, ask = _ADAPTERS[name]
        try:
            yield layer, LayerResult(ask(request))
        except (SchoolError, OSError, ValueError) as error:
            said = one_line(str(error), 400).rstrip(".")
            cause = f"its answer could not be read ({said})" if isinstance(error, ValueError) else said
            fix = "Repair it, or take it out of memory.adapters."
            yield (
                layer,
                LayerResult(notes=[f"The {name} adapter failed: {cause}. The built-in {layer} layer serves. {fix}"]),
            )
