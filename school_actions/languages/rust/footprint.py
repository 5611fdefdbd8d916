"""Rust's public names, its build scripts and its ways to the network."""

from school_actions.languages.footprint import Footprint, Names, comparing
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.public import declared


def _public(path: str, data: bytes) -> Names:
    return declared(path, data, lambda node, name: syntax.text(node.child(0)) == "pub")


FOOTPRINT = Footprint(
    r"\b(?:Tcp(?:Stream|Listener)|UdpSocket|reqwest|ureq|hyper)::",
    comparing(_public),
    lambda edit: edit.path.rpartition("/")[2] == "build.rs",
)
