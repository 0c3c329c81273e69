import pytest

from pixelide.ide.settings import LITERAL_TYPING
from tests.support import act, key, typed

C4_TEXT = 'if a:\n    b("<p>")\n\tc[0]\n'


def test_c1_every_printable_ascii_character_types_as_itself(shared_ide):
    text = "".join(map(chr, range(32, 127)))
    vscode = shared_ide()
    vscode.do(typed(text))
    assert vscode.saved("a.txt") == text.encode()


def test_c2_text_in_many_scripts_keeps_every_character_and_its_case(shared_ide):
    vscode = shared_ide()
    for _ in range(20):
        vscode.do(typed("Żółw ñÑ λж 雪🙂"))
    assert vscode.saved("a.txt").decode() == "Żółw ñÑ λж 雪🙂" * 20


def test_more_distinct_characters_than_spare_keys_type_exactly(shared_ide):
    blocks = [
        (0xA0, 0x180),
        (0x391, 0x3A0),
        (0x410, 0x450),
        (0x5D0, 0x5EB),
        (0x4E00, 0x4E80),
        (0x1F600, 0x1F620),
    ]
    text = "".join(chr(code) for start, end in blocks for code in range(start, end))
    text += "e\u0301 👩\u200d💻 ❤\ufe0f \u2028 € ‘’“” – — … ẞ İ ı ǅ 한글 \u200b\ufeff\ue000"
    vscode = shared_ide()
    vscode.do(typed(text))
    assert vscode.saved("a.txt").decode() == text
    vscode.do(key("ctrl+grave"), typed("cat >out\n"), typed(text + "\n"), key("ctrl+d"))
    assert vscode.saved("out").decode() == text + "\n"


def test_c3_a_long_text_as_the_first_action_loses_and_doubles_nothing(ide):
    vscode = ide()
    vscode.do(typed("0123456789" * 200))
    assert vscode.saved("a.txt") == b"0123456789" * 200


def test_c4_code_is_typed_literally_in_every_language(shared_ide):
    awkward = (
        C4_TEXT + "x = [\n    f(1,\n      ),\n        ]\n{\n  }\n/** a\n<div class=>\nimport imp\tort\n  \n"
    )
    names = [f"a.{suffix}" for suffix in ("py", "html", "js", "tsx", "yaml", "json", "css", "md", "c")]
    vscode = shared_ide(dict.fromkeys(names, ""))
    for name in names:
        vscode.do(key("ctrl+p"), typed(f"/workspace/{name}\n"), typed(awkward))
        assert vscode.saved(name).decode() == awkward.expandtabs(2 if name == "a.yaml" else 4), name
    there = vscode.do(key("ctrl+p"), typed("/workspace/a.py:3:2\n"))
    assert (there["path"], there["cursor"]) == ("a.py", [3, 2])


@pytest.mark.parametrize("suffix", ["py", "html"])
def test_c4_with_stock_settings_typing_equals_pressing_each_key(ide, suffix):
    name = f"a.{suffix}"
    vscode = ide({name: ""}, settings=dict.fromkeys(LITERAL_TYPING))
    empty = vscode.env.checkpoint()
    vscode.do(typed(C4_TEXT))
    at_once = vscode.saved(name)
    vscode.env.restore(empty)
    assert vscode.saved(name) == b""
    for char in C4_TEXT:
        vscode.do(key(char))
    assert at_once == vscode.saved(name)
    assert at_once.decode() != C4_TEXT.expandtabs(4)


def test_a_typed_tab_replaces_the_selection(shared_ide):
    vscode = shared_ide({"a.py": "one\ntwo\n"})
    assert vscode.do(key("ctrl+a"), typed("\tx = 1\n"))["text"] == "    x = 1\n"
    assert vscode.do(key("ctrl+a"), typed("a:\n\tb\n"))["text"] == "a:\n    b\n"


def test_typed_text_is_undone_and_suggested_for_as_when_no_keys_are_gathered(shared_ide):
    text, vscode = "import os\nname = 1\nos.pa", shared_ide({"a.py": ""}, marks=True)

    def suggestions_and_undoing():
        suggestions = [mark["name"] for mark in vscode.marks("option")]
        texts = [vscode.do(key("Escape"))["text"]]
        while texts[-1]:
            texts.append(vscode.do(key("ctrl+z"))["text"])
        return suggestions, texts

    vscode.do(typed(text))
    together = suggestions_and_undoing()
    vscode.run(vscode.episode.ide.keyboard.type(text))
    vscode.run(vscode.episode.ide.delivered())
    vscode.do(act("screenshot"))
    assert together == suggestions_and_undoing()
    assert together[0][0].startswith("pa")
    assert together[1][0] == text


def test_the_tab_key_still_accepts_a_suggestion(shared_ide):
    vscode = shared_ide({"a.py": "alphabetical = 1\n"})
    vscode.do(key("ctrl+End"), typed("alphab"), key("Tab"))
    assert vscode.saved("a.py") == b"alphabetical = 1\nalphabetical"


def test_c5_enter_has_many_spellings_and_a_misspelling_sends_nothing(shared_ide):
    vscode = shared_ide()
    vscode.do(key("ctrl+grave"))
    for spelling in ("Return", "return", "Enter", "ENTER"):
        vscode.do(typed("echo x >>k"), f"xdotool key {spelling}")
    vscode.do(typed("echo x >>k"))
    assert "'Entr'" in vscode.attempt("xdotool key Entr")
    assert vscode.saved("k") == b"x\n" * 4
    assert vscode.editor["terminal"].endswith("$ echo x >>k")


def test_the_terminal_takes_any_unicode(shared_ide):
    vscode = shared_ide()
    vscode.do(key("ctrl+grave"), typed("echo 'Żółw Ñ λж 雪🙂 <a|b>' >out\n"))
    assert vscode.saved("out").decode() == "Żółw Ñ λж 雪🙂 <a|b>\n"


def test_caps_lock_and_held_keys_act_on_keys_but_do_not_garble_text(shared_ide):
    vscode = shared_ide()
    vscode.do(key("Caps_Lock"), typed("aB"), key("c"), key("Caps_Lock"), key("d"))
    vscode.do("xdotool keydown shift key e keyup shift key f keydown g", {"type": "wait", "seconds": 1})
    vscode.do("xdotool keyup g")
    assert vscode.saved("a.txt") == b"aBCdEfg"


def test_an_edit_is_on_disk_before_the_terminal_reads_it_and_its_change_is_shown(shared_ide):
    vscode = shared_ide()
    vscode.do(key("ctrl+grave"), key("ctrl+1"))
    editor = vscode.do(typed("one"), key("ctrl+grave"), typed("cp a.txt copy; echo two >>a.txt\n"))
    assert vscode.saved("copy") == b"one"
    assert editor["text"] == "onetwo\n"
