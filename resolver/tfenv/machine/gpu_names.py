"""From a GPU's name, however it was typed or cut short, to its compute capability."""

import re
from collections.abc import Sequence
from functools import cache

from tfenv.base.errors import BadInput, did_you_mean, quote
from tfenv.base.values import either, parse_capability, shortened
from tfenv.machine.model import Gpu
from tfenv.machine.other_vendors import is_other_vendor
from tfenv.matrix.model import GpuModel

_LONGEST_NAME = 200
_CUT_MARK = re.compile(r"\s*(\.\.\.?|…)\s*$")
# What varies between products with one chip: maker, memory, socket, form factor.
_DECORATION = re.compile(
    r"nvidia|geforce|\b(tesla|grid|with|max-?q|laptop|mobile|notebook|gpu|generation|oem|design)\b"
    r"|(?<=[\s-])(\d+ ?gb?|(sxm|hbm|gddr|ddr)\d?[ex]?|pci-?e?|v2|mig .*)\b|d?-\d+[abceq]\b"
)
Words = tuple[str, ...]


def parse_gpu(text: str, models: Sequence[GpuModel]) -> Gpu:
    """A ``--gpu`` value: a name, or a capability written as 8.6 or sm_86."""
    text = " ".join(text.split())
    if target := re.fullmatch(r"(?:sm|compute)_?([0-9]{1,2})([0-9])a?", text, re.IGNORECASE):
        text = f"{target[1]}.{target[2]}"
    if re.fullmatch(r"[1-9][0-9]?\.[0-9]", text):
        return Gpu(f"compute capability {text}", parse_capability(text))
    matches = resolve_name(text, models)
    plainest = min(matches, key=lambda model: len(model.name))
    names_them_all = all(model.name.startswith(plainest.name) for model in matches)
    return Gpu(plainest.name if names_them_all else text, plainest.capability)


def resolve_name(name: str, models: Sequence[GpuModel]) -> list[GpuModel]:
    """The models that the name can mean, if they share one capability."""
    matches = find_models(name, models)
    if not matches:
        raise _unknown(name, models)
    capabilities = sorted({model.capability for model in matches})
    if len(capabilities) > 1:
        choices = []
        for capability in capabilities:
            names = [model.name for model in matches if model.capability == capability]
            choices.append(f"Capability {capability}: {either(shortened(names, 4))}")
        hint = "Give the full name or the capability with --gpu; `nvidia-smi -L` prints the name."
        raise BadInput("ambiguous-gpu", f"{quote(name)} can mean different GPUs.", [*choices, hint])
    return matches


def find_models(name: str, models: Sequence[GpuModel]) -> list[GpuModel]:
    if len(name) > _LONGEST_NAME or is_other_vendor(name):
        return []
    known = [(_words(model.name), model) for model in models]
    is_cut = bool(_CUT_MARK.search(name))
    name = _CUT_MARK.sub("", name)
    typed = _words(name)
    begun = [model for words, model in known if "".join(words).startswith("".join(typed))]
    if not typed:
        # Only a brand is left, as in "NVIDIA GeForce ...".
        brand = name.lower().replace("nvidia", "").strip()
        return [m for m in models if m.name.lower().startswith(brand)] if name.strip() else []
    if is_cut and begun:
        return begun
    # Board makers add words of their own, such as "ASUS" and "Gaming".
    vocabulary = {word for words, _ in known for word in words}
    plain = tuple(w for w in typed if w in vocabulary or not w.isalpha())
    has_letters, has_digits = (re.search(kind, "".join(plain)) for kind in ("[a-z]", "[0-9]|titan"))
    if plain != typed and not (has_letters and has_digits):
        return begun
    if is_cut and typed[1:]:
        # The cut fell inside a word that matching would have ignored, as in "A100-PC...".
        plain = plain if plain != typed else typed[:-1]
    exact = [model for words, model in known if words == plain]
    return exact or [model for words, model in known if _contains(words, plain)] or begun


@cache
def _words(name: str) -> Words:
    """("rtx", "a100", "ti"): one letter stays with its number, so that A100 is not RTX A1000."""
    plain = _DECORATION.sub(" ", name.lower().replace("_", " "))
    plain = re.sub(r"(gtx|rtx|quadro|titan|super|gt(?=[0-9]))", r" \1 ", plain)
    plain = re.sub(r"(?<=[0-9])(?=(ti|ada)\b)|(?<=[0-9]{4})(?=d\b)", " ", plain)
    plain = re.sub(r"\b([0-9]{4})s\b", r"\1 super", plain)
    plain = re.sub(r"\b(mx|gb|gh|[abhklmptv]) (?=[0-9]{2})", r"\1", plain)
    return tuple(re.findall(r"[^\W_]+", plain))


def _contains(words: Words, typed: Words) -> bool:
    remaining = iter(words)
    return all(word in remaining for word in typed)


def _unknown(name: str, models: Sequence[GpuModel]) -> BadInput:
    if is_other_vendor(name):
        hint = "Use --cpu, or --platform osx-arm64 for Apple silicon."
        message = f"{quote(name)} is not an NVIDIA GPU; tfenv offers the CPU build for it."
        return BadInput("unknown-gpu", message, [hint])
    short_names = [model.name.removeprefix("GeForce ").removeprefix("Tesla ") for model in models]
    near = did_you_mean(re.sub(r"(?i)(nvidia|geforce|tesla) ", "", name[:60]), short_names)
    hint = "A compute capability works too, such as --gpu 8.6."
    return BadInput("unknown-gpu", f"{quote(name)} is not a GPU that tfenv knows.", [*near, hint])
