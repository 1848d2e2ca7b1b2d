"""The kinds of TfenvError, under the name by which programs import them."""

from tfenv.base.errors import BadInput, Hint, NoSolution, OperationFailed, TfenvError

__all__ = ["BadInput", "Hint", "NoSolution", "OperationFailed", "TfenvError"]
