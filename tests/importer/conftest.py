import pytest


@pytest.fixture
def write(project):
    def write_files(files):
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )

    return write_files


@pytest.fixture
def plan(tfenv, write):
    """Writes the files, and plans from their folder."""

    def run(files, *flags, status=0):
        write(files)
        source = [] if "--from" in flags else ["--from", "."]
        outcome = tfenv("plan", *source, *flags, "--json")
        assert outcome.status == status, outcome.said
        return outcome.json["error"] if status else outcome.json

    return run
