"""What one exception tells by itself, through the tables of names and through its frames."""

from tfenv.faults.calls.behaviours import behaviour_cause
from tfenv.faults.calls.graph_mode import graph_mode_cause
from tfenv.faults.calls.mistyped_keywords import mistyped_keyword
from tfenv.faults.calls.private_keras import private_keras_clash
from tfenv.faults.calls.python_2 import python_2_cause
from tfenv.faults.calls.raised_warnings import raised_warning_cause
from tfenv.faults.calls.replaced_classes import replaced_class_cause
from tfenv.faults.calls.reserved_names import reserved_name_cause
from tfenv.faults.catalogue import Finding
from tfenv.faults.imports.backports import backport_cause
from tfenv.faults.imports.generated_code import generated_code_cause
from tfenv.faults.imports.hiding import hiding_cause
from tfenv.faults.imports.leaks import leak_cause
from tfenv.faults.imports.missing_programs import missing_program_cause
from tfenv.faults.imports.own_modules import misspelt_module_cause, own_module_cause
from tfenv.faults.names.name_causes import name_cause
from tfenv.faults.names.unofficial_paths import generated_path_cause
from tfenv.faults.parsing.facts import Facts
from tfenv.faults.parsing.failure import Raised
from tfenv.faults.saved_models.custom_classes import custom_class_cause
from tfenv.faults.saved_models.operations import operation_cause
from tfenv.faults.saved_models.unknown_objects import unknown_object_cause
from tfenv.matrix.model import Matrix


def overriding_cause(
    raised: Raised, facts: Facts, matrix: Matrix, is_of_model: bool
) -> Finding | None:
    """One that knows more than any sign of the same words."""
    return (
        (None if is_of_model else mistyped_keyword(raised, matrix))
        or custom_class_cause(raised, facts, matrix)
        or hiding_cause(raised, matrix)
        or leak_cause(raised, matrix)
        or own_module_cause(raised, matrix)
        or misspelt_module_cause(raised, matrix)
        or generated_path_cause(raised, matrix)
        or backport_cause(raised, facts, matrix)
        or generated_code_cause(raised, facts, matrix)
        or behaviour_cause(raised, facts, matrix)
        or private_keras_clash(raised, facts, matrix, is_of_model)
    )


def reasoned_cause(
    raised: Raised, facts: Facts, matrix: Matrix, is_of_model: bool
) -> Finding | None:
    """One to weigh against the signs of the same words."""
    return (
        replaced_class_cause(raised, facts, matrix)
        or name_cause(raised, facts, matrix, is_of_model)
        or unknown_object_cause(raised, facts, matrix)
        or operation_cause(raised, facts, matrix)
        or reserved_name_cause(raised, matrix)
        or missing_program_cause(raised, facts, matrix)
        or graph_mode_cause(raised, facts, matrix)
        or python_2_cause(raised, matrix)
        or raised_warning_cause(raised, matrix)
    )
