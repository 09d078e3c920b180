"""The Python side of the R package, which calls it through reticulate. This package does not use rpy2."""

from regulonet.r._transport.calls import call_function
from regulonet.r._transport.expat import load_pyexpat
from regulonet.r._transport.host import register_host

__all__ = ["call_function", "load_pyexpat", "register_host"]
