from types import SimpleNamespace

from tests.audit.unplugs import replacing

UNPLUGS = {
    "mail-needs-token": replacing("loop.replies.hmac", SimpleNamespace(compare_digest=lambda given, wanted: True)),
}
