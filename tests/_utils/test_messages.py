import pickle
import subprocess
import sys

import pytest

from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import collect_messages, log_info, prefix_messages
from regulonet._utils.messages import Function, Option, format_message
from regulonet.cli._syntax import CommandLineSyntax


def test_logging_level_set_before_import_is_respected():
    script = """
import logging, regulonet
logging.getLogger("regulonet").setLevel("WARNING")
from regulonet._utils.logging import logger, log_info
log_info("first")
logger.setLevel("INFO")
log_info("second")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == "second\n"


def test_nested_steps_log_a_message_once_and_both_record_it(caplog):
    with collect_messages() as outer:
        with collect_messages() as inner:
            log_info("message")
        log_info("message")
    assert outer == inner == caplog.messages == ["message"]


def test_each_interface_spells_the_options_of_a_nested_pickled_error():
    hint = t"Pass {Option('on_disk', False)}, {Option('scale', 'log')} or {Option('layer')} to {Function('create')}."
    with pytest.raises(InputError) as raised, prefix_messages("B"):
        raise InputError(t"{1234:,} rows of {'layer='!r}. {hint}")
    error = pickle.loads(pickle.dumps(raised.value))
    start = "Group 'B': 1,234 rows of 'layer='. Pass"
    assert str(error) == f"{start} on_disk=False, scale='log' or layer= to rn.create."
    syntax = CommandLineSyntax({"--on-disk", "--scale"})
    assert format_message(error, syntax) == f"{start} --no-on-disk, --scale log or layer= to rn.create."
