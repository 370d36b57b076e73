import pytest
from harness import need_plugin


@pytest.fixture(autouse=True, scope="session")
def _need_the_plugin():
    need_plugin("rtl")
