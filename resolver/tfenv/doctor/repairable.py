"""Whether a repair can be made in place. No index is asked."""

from tfenv.base.requirements import package_name
from tfenv.doctor.subject import Repair, Subject
from tfenv.matrix.model import Library
from tfenv.request.spec import Spec
from tfenv.solve.candidates import candidates_of
from tfenv.solve.ranking import target_for
from tfenv.solve.rules import GPU_RULES, apply_rules


def can_repair(subject: Subject, repair: Repair | None) -> bool:
    if not repair or subject.is_system or subject.version < subject.matrix.oldest_python:
        return False
    names = [package_name(text) for text in repair.install]
    touched = [subject.packages[name] for name in names if name in subject.packages]
    if not all(subject.prefix.holds(each.info) for each in (*touched, *subject.builds)):
        return False
    if repair.build and any(build.installer == "conda" for build in subject.builds):
        return False
    return not repair.libraries or bool(suitable_libraries(subject))


def suitable_libraries(subject: Subject) -> tuple[Library, ...]:
    """The first set that suits the release, the card and this kind of environment."""
    if not subject.release or subject.machine.problems:
        return ()
    target = target_for(subject.matrix, Spec(source="pip"), (subject.machine,))
    for candidate in candidates_of(subject.release, target._replace(accelerator="cuda")):
        rejections = (r for r in apply_rules(candidate, target) if r.level == "reject")
        is_rejected = any(remark.code in (*GPU_RULES, "glibc", "channel") for remark in rejections)
        if not is_rejected and (subject.prefix.is_conda or not candidate.conda_origins()):
            return candidate.libraries
    return ()
