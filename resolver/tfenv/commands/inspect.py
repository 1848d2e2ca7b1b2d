"""tfenv inspect."""

from dataclasses import replace

from tfenv.base.errors import BadInput
from tfenv.commands.context import Context
from tfenv.machine.host import conda_engines, system_toolkits
from tfenv.machine.model import Machine
from tfenv.request.machine_flags import LOCAL
from tfenv.request.options import Options


def inspect_machine(options: Options | None = None) -> Machine:
    """Describe this machine, or the one that the options give."""
    options = replace(options or Options(), add_machines=())
    machine, *others = Context(options).machines.read(options)
    if others:
        raise BadInput("bad-flag", "inspect describes one machine at a time.")
    if options.gpus or options.on or set(options.machines) - {LOCAL} or options.platform:
        return machine
    return replace(machine, toolkits=system_toolkits(), engines=conda_engines())
