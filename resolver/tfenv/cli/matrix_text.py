"""The matrix, for people."""

import re
from collections.abc import Iterator
from typing import Any

from tfenv.cli.output import columns, field, styled, wrap

_LABEL_WIDTH = 15


def overview_lines(overview: dict[str, Any]) -> Iterator[str]:
    rows = [["Release", "Python", "CUDA", "cuDNN", "Driver", "GPUs", "Windows", "Arm", "Apple"]]
    for line in overview["lines"]:
        others = [line["platforms"].get(p, "-") for p in ("win-64", "linux-aarch64", "osx-arm64")]
        cudnn = min(re.findall(r"(?:>=|==)(\d+\.\d+)", line["cudnn"]))
        gpus = "-".join(dict.fromkeys([line["machine_code"][0], line["machine_code"][-1]]))
        driver = line["driver"].partition(".")[0]
        release = line["patches"][-1] + ("*" if line["derived"] else "")
        rows.append([release, line["python"], line["cuda"], cudnn, driver, gpus, *others])
    header, *body = columns(rows)
    yield from (styled(header, "bold"), *body, "")
    if any(line["derived"] for line in overview["lines"]):
        yield "* Derived by `tfenv matrix update`, and untested."
    yield from wrap(
        f"Matrix {overview['version']}. The first columns describe the Linux GPU wheel: what it "
        "was built with, its oldest driver branch, and the capabilities that it has machine code "
        "for. `tfenv matrix VERSION` shows one release in full."
    )


def release_lines(release: dict[str, Any]) -> Iterator[str]:
    def section(label: str, *paragraphs: str) -> list[str]:
        return field(label, *paragraphs, width=_LABEL_WIDTH)

    yield styled(f"TensorFlow {release['tensorflow']}", "bold")
    yield ""
    patches = ", ".join(release["patches"])
    yield from section("Patches", f"{patches}; first on {release['released']}")
    avx = "; on x86 the wheels need AVX" if release["needs_avx"] else ""
    yield from section("Python", f"tfenv prefers {release['preferred_python']}{avx}")
    for build in release["builds"]:
        yield from section(build["platform"], *_build_paragraphs(build))
    yield from section("Metal", *filter(None, [release["metal"]]))
    limits = release["dependencies"]
    declared = [f"{limit['package']}{limit['versions']}" for limit in limits if not limit["why"]]
    yield from section("Declares", *filter(None, ["; ".join(declared)]))
    caps = [f"{cap['package']}{cap['versions']}: {cap['why']}" for cap in limits if cap["why"]]
    yield from section("Also needs", *caps)
    tested = release["tested"]
    main = [f"{n} {tested[n]}" for n in ("numpy", "keras", "protobuf", "h5py") if n in tested]
    yield from section("Tested with", *filter(None, [", ".join(main)]))
    yield from section("Caution", *release["cautions"])
    yield from ("", styled("Sources", "bold"))
    for source in release["sources"]:
        yield from section(f"  {source['how']}", f"{', '.join(source['for'])}: {source['source']}")


def _build_paragraphs(build: dict[str, Any]) -> Iterator[str]:
    origin = f"{build['channel']}, {build['build']}" if build["channel"] else "PyPI"
    about = [f"{build['package']} ({'GPU' if build['cuda'] else 'CPU'}, {origin})"]
    about.append(f"Python {build['python']}")
    about += [f"glibc {build['glibc']}"] if build["glibc"] else []
    about += [f"{build['megabytes']} MB"] if build["megabytes"] else []
    yield ", ".join(about)
    if build["cuda"]:
        yield f"- needs CUDA {build['cuda']}, cuDNN {build['cudnn']}, driver {build['driver']}"
        partly = f" ({build['mostly_ptx']} mostly as PTX)" if build["mostly_ptx"] else ""
        code = f"machine code {' '.join(build['machine_code'])}{partly}"
        yield f"- {code}; PTX {' '.join(build['ptx'])}"
        sets = [f"CUDA {each['cuda']} with cuDNN {each['cudnn']}" for each in build["installs"]]
        yield f"- tfenv installs {', or '.join(sets)}"


def builds_lines(result: dict[str, Any]) -> Iterator[str]:
    if not result["builds"]:
        yield f"There is no such build for {result['platform']} in {', '.join(result['channels'])}."
        return
    kinds = {"cuda": "GPU", "cpu": "CPU"}
    rows = [
        [b["version"], b["build"], b["python"] or "-", kinds[b["accelerator"]], b["channel"]]
        for b in result["builds"]
    ]
    yield from columns([["Version", "Build", "Python", "Uses", "Channel"], *rows])
