"""Public names in Java and Kotlin, their build scripts, and their ways to the network."""

from tree_sitter import Node

from school_actions.languages.footprint import Footprint, Names, comparing
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.public import declared


def _public(path: str, data: bytes) -> Names:
    def is_public(node: Node, name: str) -> bool:
        modifiers = {
            word for child in node.children if child.type == "modifiers" for word in syntax.text(child).split()
        }
        if path.endswith(".kt"):
            return not modifiers & {"private", "internal"}
        return bool(modifiers & {"public", "protected"})

    return declared(path, data, is_public)


FOOTPRINT = Footprint(
    r"java\.net\.(?:http|\w*Socket|\w*URLConnection)|okhttp3|io\.ktor\.client|org\.apache\.http",
    comparing(_public),
    lambda edit: edit.path.endswith((".gradle", ".gradle.kts")) or edit.path.rpartition("/")[2] in ("mvnw", "gradlew"),
)
