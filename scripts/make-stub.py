#!/usr/bin/env python3
"""Prints what python/sumac/__init__.pyi must hold. The built module must be on PYTHONPATH."""

import inspect
import json
import re

import sumac

print(f"""# Made by scripts/make-stub.py from the descriptions of the commands.
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

__version__: str
__all__ = {json.dumps(sumac.__all__)}
""")
for name in sumac.__all__:
    parameters, returns = str(inspect.signature(getattr(sumac, name))).replace("'", "")[1:].split(") -> ")
    print(f"def {name}(")
    for parameter in re.split(r", (?![^[]*])", parameters):
        print(f"    {parameter},")
    print(f") -> {returns}: ...")
