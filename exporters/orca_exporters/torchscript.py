"""Taking the tensors and extra files out of a TorchScript archive, without loading its code.

`torch.jit.load` compiles an archive's code and may run it. The module tree is a pickle, though,
which can be read here with every class in it replaced by a plain dictionary.
"""

import pickle
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import torch
from torch import Tensor

from orca_integrations.errors import InputError

_DTYPES = {
    "FloatStorage": torch.float32,
    "DoubleStorage": torch.float64,
    "HalfStorage": torch.float16,
    "LongStorage": torch.int64,
}


def recognises(archive: zipfile.ZipFile) -> bool:
    return any(name.endswith("/constants.pkl") for name in archive.namelist())


def read(archive: zipfile.ZipFile, path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The module's tensors by their dotted names, and the text of each extra file."""
    names = list(map(PurePosixPath, archive.namelist()))
    try:
        if any(b"__setstate__" in archive.read(str(n)) for n in names if n.suffix == ".py"):
            raise pickle.UnpicklingError("it has a __setstate__ method")
        tensors = dict(_tensors(_Unpickler(archive, names[0].parts[0]).load(), "", set()))
        extras = {n.name: archive.read(str(n)).decode() for n in names if n.parts[1] == "extra"}
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(
            f"{path}: not a TorchScript file of plain tensors and settings ({error}). It is "
            "damaged, or holds code that would run if it were loaded. Save it without --jit_save."
        ) from error
    return tensors, extras


class _Module(dict[str, Any]):
    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.update(attributes)


class _Unpickler(pickle.Unpickler):
    def __init__(self, archive: zipfile.ZipFile, root: str) -> None:
        super().__init__(archive.open(f"{root}/data.pkl"))
        self._archive, self._root = archive, root
        self._storages: dict[str, Tensor] = {}

    def find_class(self, module: str, name: str) -> Any:
        match module.split("."), name:
            case ["__torch__", *_], _:
                return type(name, (_Module,), {})
            case ["collections"], "OrderedDict":
                return dict
            case ["torch"], _ if name in _DTYPES:
                return _DTYPES[name]
            case ["torch", "_utils"], "_rebuild_tensor_v2":
                return lambda data, offset, size, stride, *_: data.as_strided(size, stride, offset)
            case ["torch", "jit", "_pickle"], _:  # these only tag a list with its type
                return lambda value, *_: value
        raise pickle.UnpicklingError(f"it calls {module}.{name}")

    def persistent_load(self, pid: Any) -> Tensor:
        _, dtype, key, *_ = pid
        if key not in self._storages:
            data = bytearray(self._archive.read(f"{self._root}/data/{key}"))
            self._storages[key] = torch.frombuffer(data, dtype=dtype)
        return self._storages[key]


def _tensors(module: _Module, prefix: str, seen: set[int]) -> Iterator[tuple[str, Tensor]]:
    seen.add(id(module))
    for name, value in module.items():
        if isinstance(value, Tensor):
            yield prefix + name, value
        elif isinstance(value, _Module) and id(value) not in seen:
            yield from _tensors(value, f"{prefix}{name}.", seen)
