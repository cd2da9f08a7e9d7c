"""The sizes past which a request is refused before any work starts."""

from math import log10

from efeflow.errors import InputError

MAX_STATES = 2**20
MAX_POLICIES = 2**24
MAX_HORIZON = 256
#: Actions times states, or times joint outcomes, in one independent part of a model.
MAX_BRANCHES = 2**25
#: Beliefs that one sophisticated search could have to expand.
MAX_NODES = 2**24
#: Entries in any one array that is built for the caller: 2 GiB of float64.
MAX_ENTRIES = 2**28


def check_size(size: float, limit: int, what: str, remedy: str) -> None:
    """Refuse ``size`` of ``what`` if it is past ``limit``, saying what to change."""
    if size > limit:
        shown = f"{int(size):,}" if size < 10**18 else f"about 10^{int(log10(size))}"
        raise InputError(f"{shown} {what} is past the limit of {limit:,}; {remedy}")
