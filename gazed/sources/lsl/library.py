"""Loading pylsl, kept to this PC unless the config opens it."""

from typing import Any

from gazed.errors import GazedError, require_extra

OWN_SOURCE_ID = "gazed:"  # how the source ids of `--lsl-outlet` begin

# Queries are sent to loopback alone, and broadcasts from other PCs go unheard. KnownPeers is needed because
# a query to 127.0.0.1's discovery port reaches only one of the streams that share it.
_THIS_PC_ONLY = """
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1}
ListenAddress = 127.0.0.1
Interfaces = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
[ports]
IPv6 = disable
[log]
level = -3
"""


def import_pylsl(*, use_network: bool) -> Any:
    """The pylsl module. liblsl reads its settings once, so the first call decides for the whole process.

    Args:
        use_network: Leave liblsl to the lab's `lsl_api.cfg` or its own defaults, which reach other PCs.

    Raises:
        GazedError: pylsl or its library is missing or too old.
    """
    require_extra("lsl", "pylsl")
    try:
        import pylsl

        if not use_network:
            pylsl.set_config_content(_THIS_PC_ONLY)
    except (AttributeError, NotImplementedError) as error:
        raise GazedError("this pylsl is too old to be kept to this PC: pip install -U pylsl") from error
    except RuntimeError as error:
        raise GazedError(f"pylsl cannot load liblsl: {' '.join(str(error).split())}") from error
    return pylsl
