"""Following the options that a message offers, as a user would type them."""

import re
import shlex

import pytest

from preflearn import read
from preflearn.files.tables.doubts import AmbiguousTable


def readings(source, **settings):
    """For each reading of a table that is refused as ambiguous: what its settings give."""
    with pytest.raises(AmbiguousTable) as refusal:
        read(source, **settings)
    return [read(source, **settings | x.settings) for x in refusal.value.doubt.readings]


def typed_options(message):
    """The words after each "If ...:" of a message."""
    return [shlex.split(words) for words in re.findall(r"If [^\n]*?: (--[^\n]*)", message)]
