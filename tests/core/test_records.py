"""What all records have in common."""

import pytest

from tests.support.records import ISSUE


def test_a_changed_copy_refuses_a_name_that_is_no_field():
    assert ISSUE.but(body="More.").body == "More."
    with pytest.raises(TypeError, match="Issue has no field boddy, text"):
        ISSUE.but(boddy="", text="", title="")
