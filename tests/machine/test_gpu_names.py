import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfenv.base.errors import BadInput
from tfenv.machine.gpu_names import find_models, parse_gpu


@pytest.mark.parametrize(
    ("typed", "capability"),
    [
        ("NVIDIA GeForce RTX 3060 Laptop GPU", "8.6"),
        ("rtx3060ti", "8.6"),
        ("4070TiSuper", "8.9"),
        ("2070s", "7.5"),
        ("RTX 4090D", "8.9"),
        ("MX 450", "7.5"),
        ("MSI GeForce GTX 1060 6G Gaming", "6.1"),
        ("GeForce GTX 1650 with Max-Q Design", "7.5"),
        ("GTX 780", "3.5"),
        ("GTX 780M", "3.0"),
        ("GTX 960M", "5.0"),
        ("A10", "8.6"),
        ("A100", "8.0"),
        ("A1000", "8.6"),
        ("P100", "6.0"),
        ("P1000", "6.1"),
        ("K40", "3.5"),
        ("NVIDIA A800-SXM4-80GB MIG 1g.10gb", "8.0"),
        ("NVIDIA H100 80GB HBM3", "9.0"),
        ("NVIDIA H20-3e", "9.0"),
        ("GRID V100D-8Q", "7.0"),
        ("Quadro RTX 4000", "7.5"),
        ("NVIDIA RTX 4000 Ada Gene...", "8.9"),
        ("NVIDIA RTX PRO 6000 Blac...", "12.0"),
        ("GeForce RTX 208...", "7.5"),
        ("Tesla V100-SX...", "7.0"),
        ("NVIDIA T1200 La…", "7.5"),
        ("8.6", "8.6"),
        ("sm_120", "12.0"),
    ],
)
def test_names_as_people_give_them(matrix, typed, capability):
    assert str(parse_gpu(typed, matrix.gpus).capability) == capability


@pytest.mark.parametrize(
    ("typed", "choices"),
    [
        ("RTX 4000", ["Quadro RTX 4000", "RTX 4000 Ada", "RTX PRO 4000 Blackwell"]),
        ("Titan X", ["GTX TITAN X", "TITAN X (Pascal)"]),
        ("GT 730", ["2.1", "3.0", "3.5"]),
        ("NVIDIA GeForce ...", ["6.1", "8.9"]),
    ],
)
def test_an_ambiguous_name_lists_the_choices(matrix, typed, choices):
    with pytest.raises(BadInput) as caught:
        parse_gpu(typed, matrix.gpus)
    assert caught.value.code == "ambiguous-gpu"
    assert all(choice in str(caught.value.hints) for choice in choices)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("GTX 3090", "RTX 3090"),
        ("GTZ 1080", "GTX 1080"),
        ("RTX 4099", "RTX 4090"),
        ("Radeon RX 580", "--cpu"),
        ("Orin Super", "8.6"),
        ("", "8.6"),
    ],
)
def test_an_unknown_name_is_never_guessed(matrix, typed, hint):
    with pytest.raises(BadInput) as caught:
        parse_gpu(typed, matrix.gpus)
    assert caught.value.code == "unknown-gpu"
    assert hint in str(caught.value.hints)


@given(data=st.data())
def test_a_name_cut_anywhere_keeps_its_own_capability_among_the_matches(matrix, data):
    model = data.draw(st.sampled_from(matrix.gpus))
    name = data.draw(st.sampled_from(["", "NVIDIA "])) + model.name
    cut = name[: data.draw(st.integers(min(15, len(name)), len(name)))] + "..."
    assert model.capability in {match.capability for match in find_models(cut, matrix.gpus)}
