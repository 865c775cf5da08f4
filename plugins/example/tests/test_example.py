import pytest

import saddlebench
from saddlebench_example import ClippedGda, GroupDro


@pytest.mark.parametrize("plugin", [ClippedGda, GroupDro])
def test_keeps_the_contract(plugin):
    # This raises AssertionError, saying what to mend.
    saddlebench.check(plugin)
