"""What a project's inferred packages should be, once it is known what the others bring."""

from collections.abc import Sequence

from packaging.version import Version

from tfenv.base.packages import PipPackage
from tfenv.base.requirements import Dependency
from tfenv.lock.moves import Mover
from tfenv.matrix.code_knowledge import load_code_knowledge
from tfenv.solve.companions import tf_keras_limits
from tfenv.solve.plan import Plan


def drop_doubles(packages: Sequence[PipPackage], mover: Mover, plan: Plan) -> bool:
    """An inferred package goes where another brings the same module, as OpenCV's builds do."""
    inferred = [need for need in mover.needs if need in plan.request.spec.inferred]
    if not inferred:
        return False
    names, before = {package.name for package in packages}, len(mover.needs)
    for holders in load_code_knowledge(plan.target.matrix.folder).providers.values():
        for need in (need for need in inferred if need.name in holders):
            if others := sorted(names & {*holders} - {need.name}):
                mover.pass_on(need, others)
    return len(mover.needs) < before


def add_tf_keras(packages: Sequence[PipPackage], mover: Mover, plan: Plan) -> bool:
    """For a project, where a package cannot use Keras 3 and does not say so."""
    versions = {package.name: package.version for package in packages}
    has_keras_3 = Version(versions.get("keras", "0")).major >= 3
    is_project = plan.request.spec.least_move is not None
    if not (is_project and has_keras_3) or "tf-keras" in versions or mover.added:
        return False
    needing = load_code_knowledge(plan.target.matrix.folder).need_tf_keras
    for name in sorted(versions.keys() & needing)[:1]:
        mover.infer(Dependency("tf-keras", f"{name}, which needs Keras 2"))
        mover.constraints += tf_keras_limits(plan.candidate.release, plan.target)
    return bool(mover.added)
