import io

import pytest
from packaging.version import Version

from tfenv.faults.explain import explain
from tfenv.faults.facts import Facts, releases_of


@pytest.fixture(scope="session")
def explained(matrix):
    return lambda log: explain(io.BytesIO(log.encode()), matrix)


@pytest.fixture(scope="session")
def explained_in(matrix):
    """As with a TARGET that has these versions."""

    def explained(log, **versions):
        versions = {name: Version(text) for name, text in versions.items()}
        facts = Facts(None, None, versions, releases_of(versions.get("tensorflow"), matrix), None)
        return explain(io.BytesIO(log.encode()), matrix, facts)

    return explained
