"""Imports aiogram in a fifth of the time and memory.

Left alone, it builds a validator for each of its 700 models while it loads. Put off, pydantic builds the few that
we use, at their first use.
"""

import sys
from unittest.mock import patch

from pydantic import BaseModel


def import_aiogram() -> None:
    with patch.object(BaseModel, "model_rebuild"), patch.dict(BaseModel.model_config, defer_build=True):
        from aiogram import types
        from aiogram.client.default import Default

    # aiogram's types name each other without importing each other, and a later build looks in the module.
    names = {name: getattr(types, name) for name in types.__all__} | {"Default": Default}
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("aiogram.types."):
            vars(module).update(names | vars(module))
