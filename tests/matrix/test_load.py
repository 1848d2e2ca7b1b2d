import shutil

import pytest
from packaging.version import Version

from tfenv.base.errors import BadInput
from tfenv.base.values import Platform
from tfenv.matrix.load import load_matrix
from tfenv.matrix.spans import Spans, span_text


def builds(matrix, release, platform):
    found = matrix.releases[Version(release)].builds
    return [build for build in found if build.platform is platform and build.source == "pip"]


def test_every_line_is_there(matrix):
    lines = {str(release.line) for release in matrix.releases.values()}
    assert lines == {f"1.{n}" for n in range(4, 16)} | {f"2.{n}" for n in range(23)}
    never_published = map(Version, ["1.12.1", "1.13.0", "1.15.1", "2.16.0"])
    assert not any(version in matrix.releases for version in never_published)


@pytest.mark.parametrize(
    ("release", "platform", "gpu_packages"),
    [
        ("1.15.0", Platform.LINUX, ["tensorflow-gpu", "tensorflow"]),
        ("1.15.5", Platform.LINUX, ["tensorflow-gpu"]),
        ("2.0.0", Platform.LINUX, ["tensorflow-gpu"]),
        ("2.1.0", Platform.LINUX, ["tensorflow"]),
        ("2.10.1", Platform.WINDOWS, ["tensorflow"]),
        ("2.11.0", Platform.WINDOWS, []),
        ("2.22.0", Platform.LINUX_ARM, []),
    ],
)
def test_which_wheel_is_the_gpu_build(matrix, release, platform, gpu_packages):
    assert [b.package for b in builds(matrix, release, platform) if b.cuda] == gpu_packages


@pytest.mark.parametrize(
    ("release", "refused", "accepted"),
    [
        ("1.15.5", "7.4.2", "7.6.0"),
        ("2.14.1", "8.5.0", "8.6.0"),
        ("2.22.0", "9.3.0", "9.10.2"),
        ("1.7.1", "7.1.2", "7.0.5"),
    ],
)
def test_cudnn_follows_the_binaries_not_the_published_table(matrix, release, refused, accepted):
    cudnn = builds(matrix, release, Platform.LINUX)[0].cuda.cudnn
    assert refused not in cudnn
    assert accepted in cudnn


@pytest.mark.parametrize(
    ("cuda", "family", "floor"),
    [
        ("10.1.243", "linux", "418.39"),
        ("11.0", "linux", "450.51.05"),
        ("11.8", "windows", "452.39"),
        ("12.9", "linux", "525.60.13"),
    ],
)
def test_driver_floors(matrix, cuda, family, floor):
    assert str(matrix.drivers.floor(Version(cuda), family)) == floor


def test_every_line_has_a_cpu_wheel_for_linux_and_windows(matrix):
    releases = matrix.releases.values()
    for platform in (Platform.LINUX, Platform.WINDOWS):
        with_cpu = {
            r.line for r in releases for b in builds(matrix, str(r.version), platform) if not b.cuda
        }
        assert with_cpu == {release.line for release in releases}


def test_every_cuda_build_has_libraries_and_a_python(matrix):
    for release in matrix.releases.values():
        for build in release.builds:
            assert max(build.pythons) >= matrix.oldest_python
            assert not build.cuda or any(s.serves(build.platform) for s in build.cuda.sets)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (
            "wheels.toml",
            'releases = "1.4"',
            'releases = "1.3"',
            "wheels[0].rows[0].releases: '1.3' is not a known release",
        ),
        (
            "wheels.toml",
            "megabytes = 170",
            'megabytes = "big"',
            "wheels[0].rows[0].megabytes: expected a whole number",
        ),
        (
            "wheels.toml",
            "megabytes = 170",
            "megabytes = 170, glib = 1",
            "wheels[0].rows[0].glib: unknown key",
        ),
        (
            "wheels.toml",
            'measured = "index"',
            'measured = "hearsay"',
            "wheels[0].evidence.measured: 'hearsay' is not a known source",
        ),
        ("wheels.toml", 'measured = "index"', "", "wheels[0].evidence: needs one of measured"),
        (
            "cuda_builds.toml",
            'releases = "1.5..1.7"',
            'releases = "1.4..1.7"',
            "needs[1].releases: an earlier entry covers 1.4.0",
        ),
        (
            "cuda_builds.toml",
            'releases = "1.5..1.7"',
            'releases = "1.6..1.7"',
            "cuda_builds.toml lacks 1.5.0 on linux-64",
        ),
        (
            "cuda_builds.toml",
            "cuda-8.0 + cudnn-6.0",
            "cuda-8.0 + cudnn-7.0",
            "needs[0].sets[0]: cuDNN 7.0 does not satisfy",
        ),
        (
            "drivers.toml",
            '"367.48"',
            '"3.67"',
            "shipped[0].cuda.\"8.0\".linux: '3.67' is not a driver",
        ),
        ("gpus.toml", '"3.7" =', '"3.9" =', 'gpus[0].names."3.9": no architecture'),
        ("matrix.toml", "format = 1", "format = 2", "has format 2"),
        ("releases.toml", "[lines]", "[lines", "is not valid TOML"),
    ],
)
def test_a_fault_names_its_key(matrix, tmp_path, file, old, new, message):
    folder = shutil.copytree(matrix.folder, tmp_path / "matrix")
    (folder / file).write_text((folder / file).read_text().replace(old, new, 1))
    with pytest.raises(BadInput) as caught:
        load_matrix(folder)
    assert message in caught.value.message


def test_spans():
    versions = [Version(v) for v in ("2.9.0", "2.9.1", "2.10.0", "2.10.1", "2.11.0")]
    span = Spans(versions, "release")
    assert span("2.9.1..2.10") == tuple(versions[1:4])
    assert span_text(span("2.9, 2.11"), versions) == "2.9.0 to 2.9.1, 2.11.0"
    with pytest.raises(ValueError, match="backwards"):
        span("2.10..2.9")
