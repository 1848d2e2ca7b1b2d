"""Mistakes with tables, arrays and syntax, and the errors that only look like them."""

import pytest

from tests.faults.test_reasoning import traceback
from tests.support.failing import failure_of_program

IN_PANDAS = ("pandas/core/frame.py", "indexer = self.columns.get_loc(key)")
NO_MEMBER = "AttributeError: '{}' object has no attribute '{}'"


def called(error, source, *inner):
    return traceback(error, source, *inner).replace("<module>", "call")


def compiled(log, path):
    *frames, error = log.splitlines()
    return "\n".join([*frames, f'  File "{path}", line 54, in wrapper', error])


def relayed(kind, name, source, package):
    log = called(NO_MEMBER.format(kind, name), source, (f"{package}/base.py", "return get(name)"))
    return log.replace('base.py", line 7, in call', 'base.py", line 7, in __getattr__')


@pytest.mark.parametrize(
    ("error", "source", "verdict"),
    [
        ("KeyError: 'price'", "table['price']", "program"),
        ("KeyError: \"['price'] not found in axis\"", "table.drop('price', axis=1)", "program"),
        ("pandas.errors.ParserError: Expected 2 fields, saw 4", "pd.read_csv(path)", "program"),
        ("KeyError: 0", "row[0]", "unrecognised"),
        ("KeyError: 'index'", "counts.reset_index()['index']", "unrecognised"),
        ("KeyError: \"['b'] not in index\"", "table.loc[['a', 'b']]", "unrecognised"),
        ("KeyError: 'val_mae'", "pd.DataFrame(history.history)['val_mae']", "not program"),
    ],
)
def test_pandas_lacks_data_unless_a_version_changed_that_key(explained, error, source, verdict):
    found = explained(called(error, source, IN_PANDAS)).verdict
    assert found != "program" if verdict == "not program" else found == verdict


def test_a_package_that_asks_pandas_in_vain_may_be_of_another_version(explained):
    log = called("KeyError: 'Adj Close'", "download()", ("quotes/main.py", "rows[key]"), IN_PANDAS)
    assert explained(log).verdict == "unrecognised"


@pytest.mark.parametrize("path", ["h5py/_objects.pyx", "<__array_function__ internals>"])
def test_a_frame_of_compiled_code_is_not_the_project_s(explained, path):
    log = called("KeyError: 'Unable to open object'", "run()", ("h5py/_hl/group.py", "open(name)"))
    found = explained(compiled(log, path))
    assert (found.verdict, found.frames[-1].owner) == ("unrecognised", "h5py")


def test_a_frame_in_an_egg_is_its_package_s(explained):
    log = compiled(called("KeyError: 'a'", "run()"), "build/bdist.linux-x86_64/egg/keras/models.py")
    assert explained(log).frames[-1].owner == "keras"


@pytest.mark.parametrize(
    ("kind", "name", "advice"),
    [
        ("numpy.ndarray", "append", "Check what the variable holds"),
        ("numpy.ndarray", "resahpe", "nearest name is reshape"),
        ("Sequential", "comple", "nearest name is compile"),
        ("Functional", "add", "Only Sequential"),
        ("History", "predict", "not the model"),
    ],
)
def test_a_member_that_no_release_has(explained, kind, name, advice):
    found = explained(called(NO_MEMBER.format(kind, name), f"thing.{name}()"))
    assert found.verdict == "program" and advice in found.findings[0].advice


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("numpy.ndarray", "numpy"),
        ("Dense", "previous"),
        ("Sequential", "loss"),
        ("Sequential", "outputs"),
        ("Dense", "name"),
        ("Functional", "input_shape"),
    ],
)
def test_a_member_that_no_table_settles_gets_neither_blame_nor_a_version(explained, kind, name):
    assert (
        explained(called(NO_MEMBER.format(kind, name), f"thing.{name}")).verdict == "unrecognised"
    )


def test_an_object_s_own_frame_does_not_make_its_package_the_asker(explained):
    assert explained(relayed("DataFrame", "price", "table.price", "pandas")).verdict == "program"


def test_an_object_of_another_library_inherits_nothing_from_keras(explained):
    log = relayed("BertModel", "built", "plot_model(bert)", "torch").splitlines()
    log[3:3] = ['  File "/env/site-packages/keras/utils/vis_utils.py", line 444, in plot_model']
    assert explained("\n".join(log)).verdict == "unrecognised"


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("'(' was never closed", "program"),
        ("'break' outside loop", "program"),
        ("invalid character in identifier", "program"),
        ("invalid syntax", "unrecognised"),
        ("f-string: unmatched '['", "not program"),
    ],
)
def test_a_line_is_the_program_s_fault_only_if_no_python_reads_it(explained, message, verdict):
    found = explained(f'  File "train.py", line 3\n    x = y\n        ^\nSyntaxError: {message}')
    assert found.verdict != "program" if verdict == "not program" else found.verdict == verdict


def test_axes_that_do_not_match_are_about_a_model_only_where_keras_is_in_play(explained):
    error = "ValueError: axes don't match array"
    assert explained(called(error, "x.transpose(0, 1, 2)")).verdict == "unrecognised"
    in_keras = called(error, "model.load_weights(path)", ("keras/engine/saving.py", "convert()"))
    assert explained(in_keras).findings[0].code == "keras-3"


@pytest.mark.parametrize(
    "program",
    [
        "', '.join([1, 2])",
        "'%s %s' % (1,)",
        "len[0]",
        "import os\nos.path.join(None, 'labels.txt')",
        "import json\njson.loads('')",
        "import pickle\npickle.loads(b'')",
        "import random\nrandom.randrange(0)",
        "import configparser\nconfigparser.ConfigParser().get('data', 'path')",
    ],
)
def test_a_plain_value_that_python_refuses_is_the_programs(explained, tmp_path, program):
    assert explained(failure_of_program(program, tmp_path)).verdict == "program"


@pytest.mark.parametrize(
    "program",
    [
        "[0] * (5 / 2)",
        "accuracy = None\nprint(f'{accuracy:.2f}')",
        "import os\nos.__file__ = None\nos.path.dirname(os.__file__)",
        "import os\nos.environ['NO_CUDA_HOME']",
        "history = {'loss': 1}\nlist(history).remove('lr')",
    ],
)
def test_a_value_that_a_version_may_have_changed_is_not(explained, tmp_path, program):
    assert explained(failure_of_program(program, tmp_path)).verdict == "unrecognised"
