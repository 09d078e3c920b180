"""Every public name of the package, spelled as after ``rn.``."""

from inspect import ismodule

import regulonet as rn


def _walk(module, prefix=""):
    for name in getattr(module, "__all__", ()):
        member = getattr(module, name)
        yield from _walk(member, f"{prefix}{name}.") if ismodule(member) else [(prefix + name, member)]


PUBLIC = dict(_walk(rn))
