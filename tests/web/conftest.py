import pytest

from tests.browser import browser as browser

pytest.importorskip("fastapi", reason="the extra 'page' is not installed")
