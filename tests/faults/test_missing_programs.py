"""Programs and libraries outside Python. The packages' wordings are from real runs."""

import pytest

from tests.faults.test_reasoning import traceback
from tests.support.failing import failure_of_program
from tfenv.base.requirements import CONDA_PROGRAMS
from tfenv.matrix.system_packages import load_system_packages

NO_PATH = "import os, subprocess\nos.environ['PATH'] = ''\n"
NO_FILE = traceback("FileNotFoundError: [Errno 2] No such file or directory: 'data/a.h5'")
NO_CUDA = (
    "W tensorflow/stream_executor/platform/default/dso_loader.cc:64] Could not load dynamic library"
    " 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file\n"
)


def cure(explanation):
    return explanation.findings[0].code, explanation.findings[0].change.packages


@pytest.mark.parametrize(
    ("error", "package"),
    [
        ("DependencyNotInstalled: Found neither the ffmpeg nor avconv executables.", "ffmpeg"),
        ("RuntimeError: Requested MovieWriter (ffmpeg) not available", "ffmpeg"),
        ("AssertionError: Cannot find installation of real FFmpeg (which comes with", "ffmpeg"),
        ("InvocationException: GraphViz's executables not found", "graphviz"),
        ("OSError: No pandoc was found: either install pandoc and add it", "pandoc"),
        ("ImportError: Unable to find zbar shared library", "zbar"),
        ("ImportError: Couldn't find the FluidSynth library.", "fluidsynth"),
        ("ImportError: MagickWand shared library not found.", "imagemagick"),
        ("ModuleNotFoundError: Couldn't locate OpenSlide shared library.", "openslide"),
        ("OSError: libopenslide.so.0: cannot open shared object file: No such file", "openslide"),
        ("audioread.exceptions.NoBackendError", "ffmpeg"),
        ("RuntimeError: cannot load MPI library", "mpi4py"),
    ],
)
def test_a_package_s_own_words_give_the_conda_package(explained, error, package):
    log = traceback(error, "run()", ("wrapper/core.py", "raise error"))
    assert cure(explained(NO_CUDA + log)) == ("package-missing", (f"conda:{package}",))


@pytest.mark.parametrize(
    "error",
    [
        "RuntimeError: ffmpeg encoder libx264 not found",
        "RuntimeError: cannot find ffmpeg output stream",
        "FileNotFoundError: clips/ffmpeg not found",
        "ValueError: cannot find sox.wav",
        "ImportError: graphviz is not installed",
        "ValueError: unknown file extension: .mp4",
    ],
)
def test_what_else_is_absent_gets_no_program(explained, error):
    changes = [each.change.packages for each in explained(traceback(error)).findings]
    assert "conda:" not in str(changes)


@pytest.mark.parametrize(
    ("call", "package"),
    [
        ("subprocess.run(['dot', '-V'])", "graphviz"),
        ("subprocess.run('ffprobe a.mp4', shell=True, check=True)", "ffmpeg"),
        ("os.system('unzip a.zip'); open('a/b.txt')", "unzip"),
    ],
)
def test_a_program_that_the_code_runs(explained, tmp_path, call, package):
    log = failure_of_program(NO_PATH + call, tmp_path)
    assert cure(explained(NO_CUDA + log)) == ("package-missing", (f"conda:{package}",))


def test_an_unknown_program_is_named_and_never_installed(explained, tmp_path):
    log = failure_of_program(NO_PATH + "subprocess.check_call('blastp', shell=True)", tmp_path)
    found = explained(log)
    assert cure(found) == ("package-missing", ())
    assert "the program blastp" in found.findings[0].message


@pytest.mark.parametrize(
    "line",
    [
        "/bin/bash: line 1: ffmpeg: command not found",
        "zsh: command not found: ffmpeg",
        "sh: 1: ffmpeg: not found",
        "bash: ffmpeg: 未找到命令",
        "Command 'ffmpeg' not found, but can be installed with:",
        "'ffmpeg' is not recognized as an internal or external command,",
        "ffmpeg : The term 'ffmpeg' is not recognized as the name of a cmdlet",
        "'ffmpeg' 不是内部或外部命令",
    ],
)
@pytest.mark.parametrize("after", ["", NO_FILE])
def test_each_shell_s_words_give_a_likely_cause(explained, line, after):
    found = explained(f"{line}\n{after}")
    assert cure(found) == ("package-missing", ("conda:ffmpeg",))
    assert not found.findings[0].is_certain


@pytest.mark.parametrize("after", ["Epoch 1/1\n", "done\n" * 20])
def test_a_run_that_goes_on_has_not_ended_for_lack_of_it(explained, after):
    assert explained(f"/bin/sh: 1: sox: not found\n{after}").verdict != "environment"


def test_windows_is_offered_no_program_of_linux(explained):
    found = explained(f"'wget' is not recognized as an internal or external command,\n{NO_FILE}")
    assert cure(found) == ("package-missing", ())
    assert "by hand" in found.findings[0].remedy


@pytest.mark.parametrize(
    "log",
    [
        f"sh: 1: cls: not found\n{NO_FILE}",
        "sh: 1: ffmpeg: not found\n" + traceback("ZeroDivisionError: division by zero"),
        "sh: 1: wget: not found\n" + "step\n" * 100 + NO_FILE,
    ],
)
def test_a_command_that_does_not_explain_the_error_is_not_blamed(explained, log):
    assert explained(log).verdict == "program"


@pytest.mark.parametrize(
    "log",
    [
        traceback('pyglet.canvas.xlib.NoSuchDisplayException: Cannot connect to "None"'),
        "qt.qpa.xcb: could not connect to display \nqt.qpa.plugin: Could not load the Qt platform "
        'plugin "xcb" in "/env/cv2/qt/plugins" even though it was found.\nAborted (core dumped)',
    ],
)
def test_a_window_without_a_screen(explained, log):
    assert "there is no screen" in explained(log).findings[0].message


NO_CAMERA = "[ WARN:0@0.008] global cap_v4l.cpp:915 open VIDEOIO(V4L2:/dev/video0): can't open camera by index\n"
NO_SOUND = "ALSA lib pcm.c:2666:(snd_pcm_open_noupdate) Unknown PCM default\n"
NO_PICTURE = "cv2.error: OpenCV(5.1.0) color.cpp:199: error: (-215:Assertion failed) !_src.empty() in function 'cvtColor'"


@pytest.mark.parametrize(
    ("before", "error", "told"),
    [
        (NO_CAMERA, NO_PICTURE, "camera"),
        (NO_CAMERA, "AttributeError: 'NoneType' object has no attribute 'shape'", "camera"),
        (NO_CAMERA, "TypeError: 'NoneType' object is not subscriptable", "camera"),
        (NO_CAMERA, "ValueError: operands could not be broadcast together with shapes (3,) (4,)", "shapes"),
        ("", NO_PICTURE, "A file"),
        ("", "pygame.error: ALSA: Couldn't open audio device: No such file or directory", "sound"),
        (NO_SOUND, "pygame.error: mixer not initialized", "sound"),
        ("", "RuntimeError: This means you probably do not have eSpeak or eSpeak-ng installed!", "eSpeak"),
    ],
)  # fmt: skip
def test_a_machine_without_a_camera_or_sound(explained, before, error, told):
    assert told in explained(before + traceback(error)).findings[0].message


def test_qt_without_its_libraries_is_not_a_missing_screen(explained):
    log = (
        'qt.qpa.plugin: Could not load the Qt platform plugin "xcb" in "" even though it was found.'
    )
    assert "libraries of X11" in explained(log).findings[0].message
    without_screen = explained(f"qt.qpa.xcb: could not connect to display \n{log}")
    assert "there is no screen" in without_screen.findings[0].message


def test_a_notebook_names_an_error_without_its_module(explained):
    log = f"""{NO_CUDA}DependencyNotInstalled          Traceback (most recent call last)
Cell In[3], line 1
----> 1 recorder.capture_frame()

DependencyNotInstalled: Found neither the ffmpeg nor avconv executables."""
    assert cure(explained(log)) == ("package-missing", ("conda:ffmpeg",))


def test_no_program_takes_the_place_of_a_module_of_its_name(matrix):
    assert {each.name for each in load_system_packages(matrix.folder)} == CONDA_PROGRAMS
