import pytest


@pytest.fixture(autouse=True)
def installed_from_a_wheel(monkeypatch):
    """Hide the installer's record, so that the tests do not depend on where this checkout came from."""
    monkeypatch.setattr("gatebook.init.source._record", lambda: None)
