"""Each public function says what it takes and returns, and its example runs."""

import doctest
import inspect
import re

import pytest

import hstat

# `reproduce` needs an export, and is tested with those.
PUBLIC = [name for name in hstat.__all__ if name not in ("HstatError", "plot", "reproduce")]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_lists_the_keywords_and_its_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(hstat, name)
    text = inspect.getdoc(function)
    section = re.split(r"\w+\n-+\n", text)[1]
    entries = re.findall(r"^\w+(?:, \w+)*", section, re.MULTILINE)
    assert sorted(", ".join(entries).split(", ")) == sorted(inspect.signature(function).parameters)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0
    assert failed == 0


def test_a_mistyped_keyword_blames_the_function_that_was_called():
    with pytest.raises(
        TypeError, match=r"pairwise\(\) got an unexpected keyword argument 'wieghts'"
    ):
        hstat.pairwise(None, None, wieghts=[])
