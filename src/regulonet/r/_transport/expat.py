"""Make pyexpat importable in an R process that has already loaded an older libexpat."""

import ctypes
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path


def load_pyexpat() -> None:
    """Import pyexpat, which matplotlib requires, and link it to Python's bundled libexpat if necessary.

    R's bitmap devices load the system's libexpat through fontconfig. The dynamic linker then reuses that library for
    pyexpat, because its soname is the same, although it may lack symbols that pyexpat was built against. Loading the
    bundled library into the global scope gives its symbols precedence. A failure is left to the importing module.
    """
    with suppress(ImportError):
        import_module("pyexpat")
        return
    spec = find_spec("pyexpat")
    if spec is None or spec.origin is None:
        return
    # The module is in <prefix>/lib/python3.x/lib-dynload. Under reticulate, sys.base_prefix is not that prefix.
    bundled_library = Path(spec.origin).resolve().parent.parent.parent / "libexpat.so.1"
    # If the older library is itself global, pyexpat would bind to a mixture of the two versions, which is unsafe.
    if bundled_library.exists() and not hasattr(ctypes.CDLL(None), "XML_ParserCreate"):
        with suppress(ImportError, OSError):
            ctypes.CDLL(str(bundled_library), mode=ctypes.RTLD_GLOBAL)
            import_module("pyexpat")
