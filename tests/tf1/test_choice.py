"""When the TensorFlow 1 layer is taken, and what the plan then says."""

import shlex

import pytest

NEW_CARD = ("--gpu", "RTX 4090", "--driver", "560.35.03")
OLD_CODE = "import tensorflow as tf\nwith tf.Session():\n    tf.contrib.layers.flatten(0)\n"


@pytest.fixture
def plan(tfenv, project):
    def run(*flags, needs="tensorflow-gpu==1.14.0", code=OLD_CODE, status=0):
        (project / "requirements.txt").write_text(needs)
        (project / "train.py").write_text(code)
        outcome = tfenv("plan", "--from", ".", *flags, "--json")
        assert outcome.status == status, outcome.said
        return outcome.json["error"] if status else outcome.json

    return run


def said(plan):
    return " ".join(warning["message"] for warning in plan["warnings"])


def offered(error):
    return [hint[hint.index("tfenv plan") :] for hint in error["hints"] if "tfenv plan" in hint]


@pytest.mark.parametrize("platform", ["linux-64", "wsl2", "win-64"])
@pytest.mark.parametrize("card", ["RTX 3060", "RTX 4090", "H100", "RTX 5090"])
def test_old_code_on_a_new_card_gets_it_and_is_told(plan, platform, card):
    chosen = plan("--gpu", card, "--driver", "580.95.05", "--platform", platform)
    assert (chosen["tensorflow"], chosen["python"], chosen["accelerator"]) == (
        "2.10.1",
        "3.7",
        "cuda",
    )
    assert chosen["tf1_layer"]
    assert "random numbers differ" in said(chosen)
    assert ("cannot have cuDNN 9" in said(chosen)) == (card == "RTX 5090")


@pytest.mark.parametrize(
    "flags", [("--gpu", "V100"), ("--gpu", "RTX 2080 Ti"), (*NEW_CARD, "--cpu")]
)
def test_the_real_release_is_taken_where_it_runs(plan, flags):
    chosen = plan(*flags)
    assert (chosen["tensorflow"], chosen["tf1_layer"]) == ("1.14.0", None)


@pytest.mark.parametrize(
    "needs", ["", "tensorflow", "tensorflow>=1.12", "tensorflow<2", "keras==2.2.4"]
)
def test_the_code_alone_is_enough(plan, needs):
    assert plan(*NEW_CARD, needs=needs)["tf1_layer"]


@pytest.mark.parametrize("needs", ["tensorflow", "tensorflow==2.10.1"])
def test_code_for_2_does_not_get_it(plan, needs):
    code = "import tensorflow as tf\ntf.keras.layers.MultiHeadAttention\n"
    assert plan(*NEW_CARD, needs=needs, code=code)["tf1_layer"] is None


@pytest.mark.parametrize("flags", [("--tf", "1.15"), ("--no-tf1-layer",), ("--python", "3.6")])
def test_a_flag_keeps_the_refusal_and_its_first_offer_is_the_layer(plan, tfenv, flags):
    command = offered(plan(*NEW_CARD, *flags, status=1))[0]
    assert tfenv(*shlex.split(command)[1:], "--json").json["tf1_layer"]
    assert "--python 3.6" not in command


def test_asked_for_with_no_project(tfenv):
    assert (
        "--tf1-layer"
        in offered(tfenv("plan", "--tf", "1.15", *NEW_CARD, "--json").json["error"])[0]
    )
    assert "with the TensorFlow 1 layer" in tfenv("plan", "--tf1-layer", "--gpu", "V100").said
    refused = tfenv("plan", "--tf1-layer", "--tf", "2.15")
    assert (refused.status, "runs on TensorFlow 2.10.1" in refused.said) == (2, True)


def test_where_its_base_cannot_run_the_real_release_is_offered(tfenv):
    error = tfenv("plan", "--tf1-layer", "--gpu", "H100", "--driver", "470.82", "--json").json[
        "error"
    ]
    assert "The real TensorFlow 1.15.5 on the CPU" in str(error["hints"][0])


@pytest.mark.parametrize(
    ("pin", "version"),
    [("keras==2.1.5", "2.1.5"), ("Keras<2.2", "2.1.6"), ("keras==2.0.2", "2.0.8"), ("", None)],
)
def test_standalone_keras_follows_the_pin(plan, pin, version):
    chosen = plan(*NEW_CARD, needs=f"tensorflow==1.14.0\n{pin}")
    assert chosen["tf1_layer"]["keras"] == version
    assert not [each for each in chosen["pip"] if each.lower().startswith("keras==")]


def test_pins_that_the_base_cannot_have_move_unless_that_is_forbidden(plan):
    needs = "tensorflow==1.13.1\nnumpy==1.16.2\ntensorboard==1.13.1\ntqdm==4.31.1"
    chosen = plan(*NEW_CARD, needs=needs)
    assert "So numpy moves" in said(chosen)
    assert "tensorboard==1.13.1 (requirements.txt:3) becomes" in said(chosen)
    assert "tqdm==4.31.1" in chosen["pip"]
    assert "numpy" in plan(*NEW_CARD, "--no-loosen", needs=needs, status=1)["message"]


def test_a_compiled_companion_is_refused(plan):
    error = plan(*NEW_CARD, needs="tensorflow==1.15\ntensorflow-text", status=1)
    assert "does not load with the TensorFlow 1 layer" in error["message"]


def test_uses_that_it_lacks_are_listed_with_their_lines(plan, tfenv):
    code = f"{OLD_CODE}from tensorflow.contrib import ffmpeg\ntf.contrib.image.bipartite_match(0)\n"
    plan(*NEW_CARD, code=code)
    text = tfenv("plan", "--from", ".", *NEW_CARD).said
    assert "train.py:4 has tensorflow.contrib.ffmpeg: the TensorFlow 1 layer lacks it" in text
    assert "tensorflow.contrib.image.bipartite_match" in text
    assert "contrib.layers.flatten: the" not in text
    assert "lacks" not in tfenv("plan", "--from", ".", "--gpu", "V100").said


@pytest.mark.parametrize(
    ("value", "flags", "expected"),
    [
        ("true", ("--gpu", "V100"), "2.10.1"),
        ('"auto"', ("--gpu", "V100"), "1.15.5"),
        ('"auto"', NEW_CARD, "2.10.1"),
        ("true", ("--gpu", "V100", "--no-tf1-layer"), "1.15.5"),
        ("false", NEW_CARD, None),
    ],
)
def test_its_key_in_the_committed_file(tfenv, project, value, flags, expected):
    (project / "envs/default").mkdir(parents=True)
    (project / "envs/default/tfenv.toml").write_text(
        f'format = 1\ntensorflow = "1.15"\ntf1_layer = {value}\n'
    )
    assert tfenv("plan", *flags, "--json").json.get("tensorflow") == expected


@pytest.mark.parametrize(
    ("log", "code"),
    [
        ("AttributeError: module 'tensorflow' has no attribute 'placeholder'", "tf1-code-on-tf2"),
        (
            "ImportError: tfenv's TensorFlow 1 layer lacks tensorflow.contrib.ffmpeg.",
            "tf1-layer-lacks",
        ),
    ],
)
def test_explain_knows_of_it(tfenv, project, log, code):
    (project / "log").write_text(log)
    finding = tfenv("explain", "log", "--json").json["findings"][0]
    assert finding["code"] == code
    assert "tf1-layer" in str(finding)
