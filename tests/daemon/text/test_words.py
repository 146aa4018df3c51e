from sideclaw.daemon.text.words import mentions, spelt_out, stems, words


def test_words_of_any_script():
    assert words("Wi-Fi, naïve Straße™ नमस्ते 設定") == ["wifi", "naive", "strasse", "नमस्ते", "設", "定"]


def test_inflections_share_a_stem():
    assert stems("carries running boxes сообщения") == stems("carried runs box сообщение")


def test_a_phrase_is_mentioned_as_whole_words_in_a_row():
    assert mentions("Two eggs, gluten-free flour", "egg")
    assert mentions("Two eggs, gluten-free flour", "gluten")
    assert mentions("明天开会吧", "开会")
    assert not any(mentions("Eggplant, ice and cream", each) for each in ("egg", "ice cream", ""))


def test_an_identifier_is_spelt_out():
    assert [spelt_out(each) for each in ("saveButton", "btn_ok2", "URLBar")] == ["save button", "btn ok 2", "url bar"]
