import pytest

from tests.support.files import SAVED_AS
from tfenv import Options
from tfenv.commands.context import Context
from tfenv.request.specfile import read_spec_file, render_spec_file, request_digest

EDITED = """\
# 毕业设计 uses this
format = 1
tensorflow = 2.10  # for the old model
python = 3.10
packages = [
  "pandas",  # reads the tables
  "scipy=1.10",
]

[[machines]]
platform = "linux-64"
driver = 470.82
gpus = ["T4", "rtx 3060"]
"""


@pytest.fixture
def path(project):
    file = project / "envs/lab/tfenv.toml"
    file.parent.mkdir(parents=True)
    file.write_text(EDITED, encoding="utf-8")
    return file


@pytest.mark.parametrize("saved", SAVED_AS)
def test_a_file_as_people_write_and_save_it(tfenv, matrix, path, saved):
    digest = request_digest(read_spec_file(path, matrix))
    path.write_bytes(SAVED_AS[saved](EDITED))
    plan = tfenv("plan", "--json").json
    assert (plan["name"], plan["tensorflow"], plan["python"], plan["accelerator"]) == (
        "lab",
        "2.10.1",
        "3.10",
        "cuda",
    )
    assert plan["pip"][-2:] == ["pandas", "scipy==1.10"]
    assert request_digest(read_spec_file(path, matrix)) == digest


def test_flags_update_it_and_keep_the_comments(matrix, path):
    options = Options(
        tf="2.11",
        with_packages=["tqdm"],
        without=["SciPy"],
        cpu=True,
        gpus=["T4"],
        driver="550.54.14",
    )
    request = Context(options).request
    text = render_spec_file(request, path).decode()
    assert all(
        comment in text for comment in ("毕业设计", "# for the old model", "# reads the tables")
    )
    path.write_text(text, encoding="utf-8")
    assert read_spec_file(path, matrix).spec == request.spec
    assert request.spec.packages == ("pandas", "tqdm")
    assert request_digest(read_spec_file(path, matrix)) == request_digest(request)
    assert render_spec_file(request, path) is None


def test_recorded_machines_win_over_the_local_one(tfenv, path):
    assert "from envs/lab/tfenv.toml" in tfenv("plan").said
    assert tfenv("plan", "--machine", "local", "--json").json["accelerator"] == "cpu"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("packages =", "pakages =", "pakages: unknown key. - Did you mean packages?"),
        ("2.10", "2.30", "tensorflow: No TensorFlow release matches '2.30'"),
        ('"T4"', '"T44"', "machines[0].gpus[0]: 'T44' is not a GPU"),
        ('"linux-64"', '"ubuntu"', "machines[0].platform: 'ubuntu' is not a platform"),
        (
            '"pandas"',
            '"--index-url=x"',
            "packages[0]: '--index-url=x' is not a package requirement",
        ),
        ("python = 3.10", 'cpu = "no"', "cpu: expected true or false"),
        ("format = 1", "format = 2", "has format 2"),
        ("format = 1", "<<<<<<< HEAD", "not valid TOML"),
        ("format = 1", "a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(9),
)
def test_a_fault_is_named(tfenv, path, old, new, said):
    path.write_text(EDITED.replace(old, new), encoding="utf-8")
    outcome = tfenv("plan")
    assert outcome.status == 2
    assert said in outcome.said


def test_which_name_is_meant(tfenv, path):
    def add(name):
        (path.parents[1] / name).mkdir()
        (path.parents[1] / name / "tfenv.toml").write_text("")

    add("other")
    assert "several environments here: lab, other" in tfenv("lock").said
    preview = tfenv("plan", "--json")
    assert (preview.json["name"], "one of these: lab, other" in preview.said) == ("default", True)
    add("default")
    assert tfenv("plan", "--json").json["name"] == "default"


@pytest.mark.parametrize(
    ("comment", "encoding"),
    [
        ("Größe prüfen, später für Müller ändern", "cp1252"),
        ("déjà vérifié", "cp1252"),
        ("毕业设计", "gbk"),
        ("卒業研究の環境", "cp932"),
        ("для диплома", "cp1251"),
        ("毕业设计", "utf-16"),
        ("Größe", "utf-8-sig"),
    ],
)
def test_an_edited_file_keeps_its_encoding_even_if_that_is_guessed_wrongly(path, comment, encoding):
    path.write_bytes(f"# {comment}\nformat = 1\ncpu = true\n".encode(encoding))
    written = render_spec_file(Context(Options(tf="2.10")).request, path).decode(encoding)
    assert (written.splitlines()[0], 'tensorflow = "2.10"' in written) == (f"# {comment}", True)
