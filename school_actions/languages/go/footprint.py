"""Go's public names and its ways to the network."""

from school_actions.languages.footprint import Footprint, Names, comparing
from school_actions.languages.parsed.public import declared


def _public(path: str, data: bytes) -> Names:
    return {} if "/internal/" in f"/{path}" else declared(path, data, lambda node, name: name[:1].isupper())


FOOTPRINT = Footprint(r'"net(?:/(?:http|rpc|smtp))?"|"google\.golang\.org/grpc"', comparing(_public))
