import os
import time

from tests.support.registry import PYTHON
from tfenv import Options, create_environment
from tfenv.base.progress import Progress


def parts_seen(registry, path, **options):
    """The fractions that are reported while the file is sent, slowly until one has been."""
    content, seen = path.read_bytes(), []

    class Watching(Progress):
        def transfer(self, label, done, total):
            seen.extend(
                [done / total] if total >= len(content) * 0.9 and 0 < done < total * 0.9 else []
            )

    def trickle(handler):
        if not handler.path.endswith(path.name):
            return False
        handler.send_response(200)
        handler.send_header("Content-Length", str(len(content)))
        handler.end_headers()
        for start in range(0, len(content), 1 << 14):
            handler.wfile.write(content[start : start + (1 << 14)])
            time.sleep(0 if seen else 0.1)
        return True

    registry.misbehave = trickle
    create_environment(
        Options(python=PYTHON, cpu=True, **options), verify=False, progress=Watching()
    )
    return seen


def test_a_wheel_s_bytes_are_reported_while_they_come(project, registry):
    wheel = registry.add_wheel("large", "1.0", files={"large.txt": os.urandom(2 << 20).hex()})
    registry.add_metadata(wheel)
    assert parts_seen(registry, wheel, with_packages=["large"])


def test_a_conda_package_s_bytes_are_reported_while_they_come(project, registry, engine):
    registry.add_conda("pip", "99", files={"large.txt": os.urandom(2 << 20).hex()})
    assert parts_seen(registry, registry.conda_root / "conda-forge/linux-64/pip-99-h0_0.tar.bz2")
