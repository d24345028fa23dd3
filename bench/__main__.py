"""Runs one part, and prints its table."""

import sys
from collections.abc import Callable

from . import costs, endurance
from .rig import Rig

PARTS: dict[str, Callable[..., None]] = {
    "peers": costs.peers,
    "variants": costs.variants,
    "streams": endurance.slow_streams,
    "endurance": endurance.million_then_stall,
}

if sys.argv[1] not in PARTS:
    sys.exit(f"error: the parts are {', '.join(PARTS)}")
with Rig() as rig:
    PARTS[sys.argv[1]](rig, *sys.argv[2:])
print()
