"""The one module that knows Open Image Denoise.

pyoidn ships the library, but importing it also imports torch wherever that is installed, which
costs every worker seconds and hundreds of megabytes. So the library is loaded directly.
"""

import ctypes
import importlib.util
import sys
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.native import declare
from ocdgen.errors import OcdError

Image = NDArray[np.float32]

MEMORY_LIMIT_MB = 400
PADDING_PX = 16
"""The network discolours the border of what it is given."""
_CPU, _FLOAT3, _BALANCED = 1, 3, 5
_FILES = {
    "win32": ("bin/OpenImageDenoise_device_cpu.dll", "bin/OpenImageDenoise.dll"),
    "darwin": ("lib/libOpenImageDenoise.dylib",),
    "linux": ("lib/libOpenImageDenoise.so",),
}


@cache
def _library() -> tuple[ctypes.CDLL, int]:
    """Open Image Denoise and this process's device, which uses one thread."""
    package = importlib.util.find_spec("pyoidn")
    if package is None or package.origin is None or sys.platform not in _FILES:
        raise OcdError("Open Image Denoise is missing. Install pyoidn, on a platform that it has a wheel for.")
    *_, library = (ctypes.CDLL(str(Path(package.origin).parent / "oidn" / name)) for name in _FILES[sys.platform])
    handle, name, number, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_size_t
    declare(
        library,
        oidnNewDevice=(handle, [number]),
        oidnSetDeviceInt=(None, [handle, name, number]),
        oidnCommitDevice=(None, [handle]),
        oidnGetDeviceError=(number, [handle, ctypes.POINTER(name)]),
        oidnNewFilter=(handle, [handle, name]),
        oidnSetSharedFilterImage=(None, [handle, name, handle, number, size, size, size, size, size]),
        oidnSetFilterInt=(None, [handle, name, number]),
        oidnSetFilterFloat=(None, [handle, name, ctypes.c_float]),
        oidnCommitFilter=(None, [handle]),
        oidnExecuteFilter=(None, [handle]),
    )
    device = library.oidnNewDevice(_CPU)
    library.oidnSetDeviceInt(device, b"numThreads", 1)
    library.oidnSetDeviceInt(device, b"setAffinity", 0)
    library.oidnCommitDevice(device)
    return library, device


@cache
def _network() -> int:
    """Kept between images, along with its weights and scratch memory."""
    library, device = _library()
    network = library.oidnNewFilter(device, b"RT")
    settings = {b"hdr": 1, b"cleanAux": 1, b"maxMemoryMB": MEMORY_LIMIT_MB, b"quality": _BALANCED}
    for name, value in settings.items():
        library.oidnSetFilterInt(network, name, value)
    library.oidnSetFilterFloat(network, b"inputScale", 1.0)
    return network


def denoise(color: Image, albedo: Image, normal: Image) -> Image:
    """Clean (height, width, 3) linear radiance, in which white is about 1, keeping the guides' edges."""
    (library, device), network = _library(), _network()
    padding = (PADDING_PX, PADDING_PX), (PADDING_PX, PADDING_PX), (0, 0)
    images = [np.pad(image.astype(np.float32), padding, "symmetric") for image in (color, albedo, normal, color)]
    height, width, _ = images[0].shape
    for name, image in zip((b"color", b"albedo", b"normal", b"output"), images, strict=True):
        library.oidnSetSharedFilterImage(network, name, image.ctypes.data, _FLOAT3, width, height, 0, 0, 0)
    library.oidnCommitFilter(network)
    library.oidnExecuteFilter(network)
    message = ctypes.c_char_p()
    if library.oidnGetDeviceError(device, ctypes.byref(message)):
        raise RuntimeError(f"Open Image Denoise failed: {message.value!r}")
    return images[-1][PADDING_PX:-PADDING_PX, PADDING_PX:-PADDING_PX]
