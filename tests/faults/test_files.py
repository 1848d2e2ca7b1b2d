"""Errors about files whose words suggest another fault."""

import pytest

ERRORS = "tensorflow.python.framework.errors_impl."


def problems(explanation):
    return [each.code for each in explanation.findings if each.is_problem]


@pytest.mark.parametrize(
    "error",
    [
        f"{ERRORS}ResourceExhaustedError: m/a.rec; No space left on device",
        f"{ERRORS}ResourceExhaustedError: m/a.data-00000-of-00001.tempstate1773914761",
        "OSError: [Errno 28] Can't close file (file write failed: time = Fri Jan  1 08:17:31 2027",
        "OSError: 1000000 requested and 131056 written",
    ],
)
def test_a_full_disk_is_no_lack_of_memory_and_no_fault_of_an_install(explained, error):
    explanation = explained(error)
    assert problems(explanation) == ["disk-full"]
    assert "tfenv" not in explanation.findings[0].remedy.lower()


def test_too_many_open_files_are_no_lack_of_memory(explained):
    error = f"{ERRORS}ResourceExhaustedError: m/a.rec; Too many open files"
    assert problems(explained(error)) == ["process-limit"]


@pytest.mark.parametrize(
    "message",
    [
        "./sampling.so: invalid ELF header",
        "./sampling.so: file too short",
        "dlopen(/a/sampling.so, 0x0006): tried: '/a/sampling.so' (not a mach-o file)",
        "dlopen(/a/sampling.so, 6): image not found",
    ],
)
def test_an_operation_that_is_no_library(explained, message):
    assert problems(explained(f"{ERRORS}NotFoundError: {message}")) == ["custom-op-abi"]


@pytest.mark.parametrize(
    ("folder", "code"), [("tfhub_modules", "hash-mismatch"), ("a", "user-code")]
)
def test_a_model_that_lost_files_in_the_hubs_cache_is_not_the_programs(explained, folder, code):
    error = (
        "ValueError: Trying to load a model of incompatible/unknown type."
        f" '/tmp/{folder}/c024' contains neither 'saved_model.pb' nor 'saved_model.pbtxt'."
    )
    assert explained(error).findings[0].code == code


def test_the_library_that_numpy_quotes(explained):
    log = "Original error was: libf77blas.so.3: cannot open shared object file: No such file"
    assert "libf77blas.so.3 is not installed" in explained(log).findings[0].message


def test_a_stub_beside_a_card_is_no_container_without_one(explained):
    failed = "E tensorflow/cuda_driver.cc:272] failed call to cuInit: UNKNOWN ERROR (34)\n"
    asked = (
        "I tensorflow/cuda_diagnostics.cc:200] libcuda reported version is: NOT_FOUND:"
        " was unable to find libcuda.so DSO loaded into this program"
    )
    assert problems(explained(failed))[0] == "container-without-gpu"
    assert problems(explained(failed + asked)) == ["stale-library-path"]


@pytest.mark.parametrize(
    "error",
    [
        "EOFError: No data left in file",
        "ValueError: The model is not a valid Flatbuffer buffer",
        'OSError: Cannot parse file m.meta: 1:1 : Message type "tensorflow.MetaGraphDef" has no '
        'field named "version".',
    ],
)
def test_a_file_that_is_empty_or_only_a_pointer(explained, error):
    explanation = explained(error)
    assert explanation.verdict == "program"
    assert "git lfs pull" in explanation.findings[0].advice
