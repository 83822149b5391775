import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from deskhand_dhp.findings import PackageError
from deskhand_dhp.yaml12 import load


def value_of(text):
    return load(text if isinstance(text, bytes) else text.encode(), "spec.yaml").value


@pytest.mark.parametrize(
    ("written", "read"),
    [
        *[(word, word) for word in ("on", "no", "yes", "18:30", "2026-01-05", "1_000")],
        *[("010", 10), ("0x1F", 31), ("1e3", 1000.0), ("true", True), ("~", None), ("'7'", "7"), ("!!str 7", "7")],
    ],
)
def test_scalars_follow_yaml_1_2(written, read):
    assert value_of(f"a: {written}") == {"a": read}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_windows_editors_save_reads_the_same(encoding):
    assert value_of("a: |\r\n  审批\r\n  b\r\n".encode(encoding)) == {"a": "审批\nb\n"}


def test_anchors_and_merges_work():
    assert value_of("a: &x {b: 1, c: 1}\nd: {<<: *x, c: 2}")["d"] == {"b": 1, "c": 2}


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
TEXT_BOMB = f"a: &a {'x' * 500_000}\nb: [{'*a,' * 1000}]"


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("a: 1\nb: 2\na: 3", 3, "'a' is given twice (first on line 1)"),
        ("a: 1\nb: [1,\nc: {", 4, "broken YAML"),
        ("a:\n\tb: 1", 2, "not tabs"),
        ("a: 1\nb: 审批".encode("gbk"), 2, "save it as UTF-8"),
        ("a: 1\n---\nb: 2", 3, "second YAML document"),
        ("a: &a [*a]", 1, "has no anchor"),
        ("a: !important x", 1, "put the value in quotes"),
        pytest.param("[" * 50 + "]" * 50, 1, "nested more than 40", id="deep"),
        pytest.param("[" * 100_000, 1, "nest", id="deeper"),
        pytest.param(ALIAS_BOMB, 6, "aliases expanded", id="alias bomb"),
        pytest.param(TEXT_BOMB, 2, "aliases expanded", id="text bomb"),
        pytest.param("#" * 1_000_001, None, "larger than", id="large"),
    ],
)
@pytest.mark.limit("yaml12.MAX_BYTES", "yaml12.MAX_DEPTH")
def test_a_fault_names_its_line_and_cause(text, line, said):
    with pytest.raises(PackageError) as refused:
        value_of(text)
    [error] = refused.value.errors
    assert error.file == "spec.yaml"
    assert error.line == line
    assert said in error.message


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("ab😀", max_size=4), inner),
    max_leaves=15,
)


@given(VALUES, st.sampled_from([None, 2, "\t"]))
@example("\\😀", None)
@example("\\ud83d\\ude00", None)
def test_json_reads_as_json(value, indent):
    assert value_of(json.dumps({"a": value}, indent=indent)) == {"a": value}


@given(st.text("ab1 \n\t:-[]{},&*!|>'\"#?<%"))
def test_any_text_is_read_or_refused(text):
    try:
        document = load(text.encode(), "spec.yaml")
    except PackageError as refusal:
        assert refusal.errors[0].line
    else:
        json.dumps(document.value)
