"""A pin on Keras, and the TensorFlow that goes with it."""

import pytest


@pytest.fixture
def planned(tfenv, project):
    def planned(keras, *flags):
        (project / "requirements.txt").write_text(f"tensorflow\n{keras}\n")
        return tfenv("plan", "--from", ".", *(flags or ["--cpu"]), "--json").json

    return planned


@pytest.mark.parametrize("pin", ["keras==1.2.2", "Keras==1.2.1", "keras==1.0.8", "keras<=0.3.3"])
def test_keras_1_is_its_last_version_on_tensorflow_1(planned, pin):
    plan = planned(pin)
    assert plan["tensorflow"] == "1.4.1"
    assert "keras==1.2.2" in plan["pip"]


def test_an_earlier_one_that_must_stay_is_a_risk(planned):
    plan = planned("keras==1.2.1", "--cpu", "--no-loosen")
    assert plan["tensorflow"].startswith("1.") and "keras==1.2.1" in plan["pip"]
    assert "1.2.2 is the first that works" in str(plan["warnings"])


def test_keras_1_on_a_new_card_gets_the_layer(planned):
    plan = planned("keras==1.2.2", "--gpu", "RTX 4090", "--driver", "560.35.03")
    assert (plan["tensorflow"], plan["accelerator"]) == ("2.10.1", "cuda")


def test_keras_1_is_not_allowed_where_a_later_one_is(tfenv):
    plan = tfenv("plan", "--cpu", "--tf", "1.15", "--with", "keras").out
    assert "keras>=2.0," in plan


def test_an_early_keras_3_takes_the_release_of_its_day(planned):
    assert planned("keras==3.4.1")["tensorflow"] == "2.17.1"
