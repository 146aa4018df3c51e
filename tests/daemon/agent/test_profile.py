import pytest

from sideclaw.daemon.agent.profiles.profile import load_profile
from sideclaw.daemon.errors import Code, DaemonError


@pytest.mark.parametrize("name", ["qwen-vl", "ui-tars", "", "../risk"])
def test_an_unknown_name_is_answered_with_the_known_ones(name):
    with pytest.raises(DaemonError, match=r"qwen2\.5-vl, qwen3-vl, tools, ui-tars-1\.0, ui-tars-1\.5"):
        load_profile(name)


def test_a_users_profile_extends_a_built_in_one_whatever_editor_wrote_it(tmp_path):
    (tmp_path / "mine.txt").write_bytes("\ufeffTippe.\r\nKurz.".encode())
    lines = [
        '\ufeffextends = "qwen3-vl"',
        'prompt = "mine.txt"',
        "scale = 1000",
        "[actions]",
        'double_click = "double_tap"',
    ]
    (path := tmp_path / "mine.toml").write_bytes("\r\n".join(lines).encode())
    profile = load_profile(str(path))
    assert (profile.prompt, profile.scale, profile.patch) == ("Tippe.\nKurz.", 1000, 32)
    assert (profile.actions["double_click"], profile.actions["click"]) == ("double_tap", "tap")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"scale = ", "Invalid value"),
        (b"\xff\xfe", "not UTF-8"),
        (b"#" * 300_000, "over 256 kB"),
        (b'extends = "tools"\nscael = 1', "scael"),
        (b'extends = "tools"\nscale = 0', "scale"),
        (b'extends = "tools"\nprompt = "gone.txt"', "gone.txt"),
        (b'extends = "tools"\nmax_pixels = 10', "min_pixels is above"),
        (b'extends = "tools"\n[actions]\npoke = "prod"', "actions.poke"),
        (b'extends = "ui-tars-1.5"\nconstrained = true', "constrained"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_profile_is_refused_in_one_line_that_names_the_cause(tmp_path, content, cause):
    path = tmp_path / "mine.toml"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(DaemonError) as raised:
        load_profile(str(path))
    assert raised.value.code is Code.BAD_CONFIG
    assert cause in str(raised.value).replace(str(tmp_path), "")
    assert "\n" not in str(raised.value)
