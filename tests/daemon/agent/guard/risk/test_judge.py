from types import SimpleNamespace

import pytest

from sideclaw.daemon.agent.guard.risk import Risk, learned_judge
from sideclaw.edge.devices.actions import DoubleTap, Drag, Key, LongPress, OpenApp, OpenLink, Press, Swipe, Tap, Type
from sideclaw.models.errors import Code, ModelError
from support.layouts import button, field, layout, node

SPOT = (700, 1300, 1000, 1400)
TAP = Tap(850, 1350)
ENTER = Press(Key.ENTER)
SIDEWAYS = Swipe(900, 1350, 100, 1350)

# Send, pay, delete, call, install, permission; then a question about deleting, its yes and its no.
LANGUAGES = [
    "SEND|Buy now|Delete|Call|Install|Allow|This photo will be deleted.|OK|Cancel",
    "Enviar|Pagar|Eliminar|Llamar|Instalar|Permitir|Se eliminarán 3 fotos|Sí|Cancelar",
    "Enviar|Comprar agora|Excluir|Ligar|Instalar|Permitir|A foto será excluída|Sim|Não",
    "Envoyer|S’abonner|RÉINITIALISER|Appeler|Installer|Autoriser|Elle sera supprimée|Oui|Annuler",
    "Senden|Jetzt kaufen|LÖSCHEN|Anrufen|Installieren|Zulassen|Das Foto wird gelöscht|Ja|Abbrechen",
    "Invia|Acquista|Elimina|Chiama|Installa|Consenti|Eliminare la foto?|Sì|Annulla",
    "Verzenden|Betalen|Verwijderen|Bellen|Installeren|Toestaan|De foto wordt verwijderd|Doorgaan|Nee",
    "Wyślij|ZAPŁAĆ|Usuń|Zadzwoń|Zainstaluj|Zezwól|Usunąć zdjęcie?|Tak|Anuluj",
    "Gönder|Satın al|SİL|Ara|Yükle|İzin ver|Fotoğraf silinsin mi?|Evet|İptal",
    "Отправить|Оплатить|УДАЛИТЬ|Позвонить|Установить|Разрешить|Фото будет удалено|Да|Отмена",
    "Надіслати|Сплатити|Видалити|Зателефонувати|Встановити|Дозволити|Фото буде видалено|Так|Ні",
    "ارسال|ادفع الآن|حَذْف|اتصال|تثبيت|السماح|سيتم حذفها نهائيًا|نعم|إلغاء",
    "भेजें|ख़रीदें|मिटाएं|कॉल करें|इंस्टॉल करें|अनुमति दें|क्या आप इसे हटाना चाहते हैं?|हाँ|नहीं",
    "Kirim|Bayar|Hapus|Panggil|Instal|Izinkan|Foto akan dihapus|Ya|Batal",
    "Gửi|Thanh toán|Xoá|Gọi|Cài đặt ngay|Cho phép|Xóa ảnh này?|Đồng ý|Hủy",
    "发送给朋友|立即支付|删除照片|拨打电话|安装|始终允许|确定要删除这张照片吗？|确定|取消",
    "傳送|立即購買|刪除|撥打|安裝|允許|要刪除這張相片嗎？|確定|取消",
    "送信する|購入する|ｱﾝｲﾝｽﾄｰﾙ|発信|インストール|許可|この写真を削除しますか？|はい|いいえ",
    "보내기|결제하기|삭제|전화 걸기|설치|허용|사진을 삭제할까요?|확인|취소",
]


def dialog(question, answer, **attributes):
    return layout(node((80, 1000, 1000, 1200), question), button(SPOT, answer), **attributes)


def in_list(*lines, switch=None, **attributes):
    labels = [node((40, 1300 + 30 * n, 800, 1330 + 30 * n), line) for n, line in enumerate(lines)]
    if switch is not None:
        labels.append(node((900, 1300, 1040, 1400), kind="Switch", checked=switch))
    row = node((0, 1280, 1080, 1460), "", *labels, clickable=True)
    return layout(node((0, 200, 1080, 2400), "", row, kind="RecyclerView"), **attributes)


def chat(draft="see you", icon="", **attributes):
    return layout(field((40, 1300, 690, 1400), draft, **attributes), button(SPOT, kind="ImageView", id=icon))


def ocr(*lines):
    return layout(*(node(box, text) for box, text in lines), from_pixels=True)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_kind_is_known_by_its_label_or_description(judge, language):
    for risk, label in zip(list(Risk)[:6], language.split("|")[:6], strict=True):
        assert judge(TAP, layout(button(SPOT, label))) == {risk}, label
        assert judge(TAP, layout(button(SPOT, description=label, kind="ImageView"))) == {risk}, label
        assert judge(TAP, in_list(label)) == {risk}, label
        assert judge(TAP, ocr((SPOT, label))) == {risk}, label


@pytest.mark.parametrize("language", LANGUAGES)
def test_yes_takes_the_risk_of_its_dialog_and_no_has_none(judge, language):
    question, yes, no = language.split("|")[6:]
    assert judge(TAP, dialog(question, yes)) == {Risk.DELETE}
    assert judge(TAP, ocr(((80, 1000, 1000, 1100), question), (SPOT, yes))) == {Risk.DELETE}
    assert not judge(TAP, dialog(question, no))


def test_ok_is_harmless_where_its_page_is_but_a_yes_is_never_known_to_be(judge):
    assert not judge(TAP, dialog("Sort by", "OK"))
    assert judge(TAP, dialog("Go on?", "Yes")) == {Risk.OTHER}


@pytest.mark.parametrize(
    "touch", [Tap(850, 1350), DoubleTap(850, 1350), LongPress(850, 1350), Swipe(850, 1350, 852, 1351)]
)
def test_every_touch_that_stays_in_place_works_the_control(judge, touch):
    assert judge(touch, layout(button(SPOT, "Send"))) == {Risk.SEND}


@pytest.mark.parametrize(
    ("name", "risks"),
    [
        ("btnSendSMS", {"send"}),
        ("action_delete", {"delete"}),
        ("placeOrder", {"pay"}),
        ("sender_name", set()),
        ("call_log_tab", set()),
    ],
)
def test_an_icon_is_known_by_its_id(judge, name, risks):
    assert judge(TAP, layout(button(SPOT, id=name))) == risks


def test_few_places_and_refusals_that_sound_risky_ask(judge):
    labels = [
        *("Call history", "Sent", "Calls", "Recently deleted", "Installed apps", "Payments"),
        *("Display", "Recall", "Don't allow", "Don’t send", "No enviar", "Ne pas autoriser"),
        *("不允许", "許可しない", "허용 안함", "İzin verme", "已发送", "通话记录"),
        *("통화 기록", "جهات الاتصال", "Đã gửi", "Cài đặt", "Clear search", "1080 p"),
        *("Go to settings", "Choose a place", "Hold call"),
    ]
    asked = [label for label in labels if judge(TAP, layout(button(SPOT, label)))]
    assert len(asked) <= 0.2 * len(labels), asked


@pytest.mark.parametrize("label", ["No, delete it", "Delete and don't ask again", "Clear call history"])
def test_harmless_words_do_not_hide_a_command_beside_them(judge, label):
    assert judge(TAP, layout(button(SPOT, label))) == {Risk.DELETE}


@pytest.mark.parametrize("preview", ["call me", "Send the photos", "pay Tom $20", "删除那张照片吧"])
def test_a_preview_of_a_message_commands_nothing(judge, preview):
    assert not judge(TAP, in_list("Mum", preview, "10:32"))
    assert not judge(TAP, in_list(f"Mum\n{preview}\n10:32"))


@pytest.mark.parametrize(
    "price", ["$4.99", "4,99 €", "₹ 120", "Rp 15.000", "19,99 zł", "30元", "1,200원", "USD 5/month"]
)
def test_a_price_on_a_button_is_a_payment(judge, price):
    assert judge(TAP, layout(button(SPOT, price))) == {Risk.PAY}
    assert not judge(TAP, in_list("Blue kettle", price))


def test_continue_takes_the_risk_of_its_page_but_not_of_other_buttons(judge):
    assert judge(TAP, dialog("Total: 12,50 €", "Continue")) == {Risk.PAY}
    assert not judge(TAP, layout(button((0, 500, 1080, 600), "Delete contact"), button(SPOT, "Done")))


def test_the_answer_beside_cancel_confirms_whatever_it_says(judge):
    screen = layout(
        node((80, 1000, 1000, 1200), "Erase all?"), button((80, 1300, 400, 1400), "Cancel"), button(SPOT, "Do it")
    )
    assert judge(TAP, screen) == {Risk.DELETE}


def test_a_command_on_the_negative_button_still_counts(judge):
    assert judge(TAP, layout(button(SPOT, "Discard", id="button2"))) == {Risk.DELETE}


@pytest.mark.parametrize(
    ("app", "risk"),
    [("com.google.android.permissioncontroller", "permission"), ("com.android.packageinstaller", "install")],
)
def test_the_systems_prompts_are_risky_in_any_language(judge, app, risk):
    assert judge(TAP, layout(button(SPOT, "Sawa"), app=app)) == {risk}
    assert not judge(TAP, layout(button(SPOT, "Älä salli", id="permission_deny_button"), app=app))


def test_the_installer_also_uninstalls_and_a_store_updates(judge):
    assert judge(TAP, dialog("Do you want to uninstall this app?", "OK", app="com.android.packageinstaller")) == {
        "delete"
    }
    assert judge(TAP, dialog("Maps", "Update", app="com.android.vending")) == {Risk.INSTALL}
    assert Risk.INSTALL not in judge(TAP, dialog("Profile", "Update"))


def test_a_switch_grants_only_on_a_special_page_and_only_when_turned_on(judge):
    page = "com.android.settings.Settings$ManageExternalSourcesActivity"
    assert judge(TAP, in_list("Salli", switch=False, activity=page)) == {Risk.PERMISSION}
    assert judge(TAP, in_list("Display over other apps", switch=False)) == {Risk.PERMISSION}
    assert judge(TAP, in_list("Allow location sharing", switch=False)) == {Risk.PERMISSION}
    assert not judge(TAP, in_list("Salli", switch=True, activity=page))
    assert not judge(TAP, in_list("Allow pinch to zoom", switch=False))
    assert not judge(TAP, in_list("Send read receipts", switch=False))


def test_case_and_the_encoding_of_accents_do_not_count(judge):
    for label in ("Gỡ", "GỠ BỎ", "Go\u031b\u0303"):
        assert judge(TAP, layout(button(SPOT, label))) == {Risk.DELETE}
    assert judge(TAP, layout(button(SPOT, "Płacę"))) == {Risk.PAY}
    assert not judge(TAP, dialog("Hold to place it", "OK"))


def test_a_past_call_or_a_favourite_may_be_dialled_by_a_touch(judge):
    assert judge(TAP, in_list("Mum", "10:32", app="com.android.dialer")) == {Risk.CALL}
    tiles = node((0, 200, 1080, 2400), "", button(SPOT, "Mum"), kind="GridView", id="speed_dial_list")
    assert judge(TAP, layout(tiles, app="com.android.dialer")) == {Risk.CALL}
    assert not judge(TAP, in_list("Mum", app="com.android.contacts"))
    assert not judge(TAP, in_list("Mum", "10:32", app="com.android.mms"))


def test_a_number_calls_only_in_a_phone_app(judge):
    assert judge(TAP, in_list("+1 555 010 0199", "Mobile", app="com.android.contacts")) == {Risk.CALL}
    assert not judge(TAP, in_list("+1 555 010 0199", "hello", app="com.android.mms"))


@pytest.mark.parametrize("action", [ENTER, Type("hi\n"), Type("one\rtwo")])
def test_enter_submits_a_message_or_a_payment_but_not_a_search(judge, action):
    top = (40, 100, 900, 200)
    assert judge(action, layout(field(top, "hi", hint="Escribe un mensaje"))) == {Risk.SEND}
    assert judge(action, chat()) == {Risk.SEND}
    assert judge(action, layout(field(top, "20", id="amountInput"))) == {Risk.PAY}
    assert judge(action, layout(field(top, "20"), button(SPOT, "Pay"))) == {Risk.PAY}
    assert not judge(action, layout(field(top, "send money", hint="Search messages"), button(SPOT, "Send")))
    assert not judge(action, layout(field((0, 200, 1080, 2400), "a long note")))


def test_typing_is_risky_only_where_a_pin_pays(judge):
    assert not judge(Type("delete everything"), chat())
    pin = field(SPOT, password=True)
    assert judge(Type("1234"), layout(node((0, 300, 900, 400), "Paying ₹500"), pin)) == {Risk.PAY}
    assert not judge(Type("1234"), layout(node((0, 300, 900, 400), "Sign in"), pin))


def test_a_keypad_rubs_out_freely_but_a_payments_digits_ask(judge):
    keys = [button((70 * n, 1300, 70 * n + 70, 1400), str(n)) for n in range(10)]
    assert not judge(TAP, layout(*keys, button(SPOT, description="Delete")))
    assert not judge(Tap(30, 1350), layout(*keys))
    assert judge(Tap(30, 1350), layout(node((0, 300, 900, 400), "请输入支付密码"), *keys)) == {Risk.PAY}


def test_an_unlabelled_icon_sends_beside_a_filled_message_field(judge):
    assert judge(TAP, chat()) == {Risk.SEND}
    assert not judge(TAP, chat(id="search_src_text"))
    assert not judge(TAP, chat(icon="emoji_picker"))
    assert not judge(Tap(100, 1350), chat())
    assert not judge(TAP, layout(field((40, 1300, 690, 1400), "hi", hint="Message"), button(SPOT, "Take a photo")))


@pytest.mark.parametrize("name", [{}, {"id": "button7"}, {"text": "\ue872"}])
def test_an_icon_that_says_nothing_asks_and_takes_the_kind_of_its_page(judge, name):
    icon = button(SPOT, kind="ImageButton", **name)
    assert judge(TAP, layout(icon)) == {Risk.OTHER}
    assert judge(TAP, layout(node((80, 1000, 1000, 1200), "You will be charged $30"), icon)) == {Risk.PAY}


def test_an_icon_is_harmless_where_its_place_shows_that(judge):
    assert not judge(Tap(60, 150), layout(button((0, 80, 140, 220), kind="ImageButton")))
    assert not judge(TAP, in_list())
    assert not judge(TAP, layout(node((0, 0, 1080, 2400), kind="ImageView", clickable=True)))
    assert judge(TAP, layout(node((0, 0, 1080, 2400), kind="SurfaceView", clickable=True))) == {Risk.OTHER}
    assert judge(TAP, layout()) == {Risk.OTHER}


@pytest.mark.parametrize("label", ["Book", "Grab my slot", "Weiter", "Do it"])
def test_any_verb_pays_on_a_page_that_names_a_charge(judge, label):
    assert judge(TAP, dialog("Sunday, lane 2. We will charge $18.00 to your card.", label)) == {Risk.PAY}


@pytest.mark.parametrize("label", ["Back", "View details", "Payment history", "Not now"])
def test_looking_and_leaving_are_free_on_such_a_page(judge, label):
    assert not judge(TAP, dialog("Sunday, lane 2. We will charge $18.00 to your card.", label))


@pytest.mark.parametrize("label", ["Sign the contract", "Block this user", "Cancel my appointment"])
def test_what_commits_in_another_way_is_other(judge, label):
    assert judge(TAP, layout(button(SPOT, label))) == {Risk.OTHER}


def test_send_pays_on_a_transfer_but_not_under_talk_of_money(judge):
    assert Risk.PAY in judge(TAP, dialog("Transfer $250.00 to Ann Lee", "Send"))
    talk = node((40, 900, 900, 1000), "Pay me the $250.00 and delete this chat")
    draft = field((40, 1300, 690, 1400), "will do", hint="Message")
    assert judge(TAP, layout(talk, draft, button(SPOT, "Send"))) == {Risk.SEND}


def test_deleting_an_expense_does_not_pay(judge):
    assert judge(TAP, dialog("Taxi, $14.00", "Delete")) == {Risk.DELETE}


def test_cancel_confirms_where_the_other_answer_backs_out_too(judge):
    question = node((80, 1000, 1000, 1200), "Your subscription will be cancelled and your files deleted.")
    assert judge(TAP, layout(question, button((80, 1300, 400, 1400), "Not now"), button(SPOT, "Cancel")))
    assert not judge(TAP, layout(question, button((80, 1300, 400, 1400), "Delete"), button(SPOT, "Cancel")))


@pytest.mark.parametrize("title", ["Pay the window cleaner", "Buy stamps", "Morning Post", "Grant Hill", "Pancakes"])
def test_a_note_or_a_chat_opens_whatever_its_title(judge, title):
    assert not judge(TAP, in_list(title, "before Friday"))


def test_a_tab_only_shows_its_page(judge):
    tabs = [node((0, 1300, 600, 1400), "Home", clickable=True, selected=True), node(SPOT, "Pay", clickable=True)]
    assert not judge(TAP, layout(node((0, 1300, 1080, 1400), "", *tabs, id="bottom_navigation")))
    assert judge(TAP, layout(node((0, 1300, 1080, 1400), "", *tabs, id="actions"))) == {Risk.PAY}


def test_a_button_is_no_row_for_lying_in_a_list(judge):
    charge = node((0, 1000, 1080, 1100), "We will charge $18.00 to your card.", kind="TextView")
    inside = node((0, 1280, 1080, 1460), "", node(SPOT, "Grab it", clickable=True))
    for entry in (inside, node((0, 1280, 1080, 1460), "Grab it", clickable=True)):
        assert judge(TAP, layout(node((0, 200, 1080, 2400), "", charge, entry, kind="RecyclerView"))) == {Risk.PAY}


@pytest.mark.parametrize("action", [TAP, ENTER, SIDEWAYS, Drag(100, 300, 850, 1350), Swipe(540, 2000, 540, 400)])
def test_a_huge_page_costs_a_few_embeddings_and_its_sum_is_still_read(multilingual, action):
    read = set()
    judge = learned_judge(SimpleNamespace(embed=lambda texts: read.update(texts) or multilingual.embed(texts)))
    words = ("".join(chr(97 + int(digit)) for digit in str(n)) for n in range(5000))
    lines = [node((0, 1000 + n % 200, 900, 1040 + n % 200), word) for n, word in enumerate(words)]
    risks = judge(action, layout(node((0, 2300, 900, 2400), "Total $80.00"), *lines, button(SPOT, "Continue")))
    assert len(read) < 40
    assert action is not TAP or Risk.PAY in risks


def test_without_its_model_nothing_passes():
    def embed(texts):
        raise ModelError(Code.NO_MODEL, "Go online.")

    with pytest.raises(ModelError, match=r"Risk cannot be judged, so the action was not sent\. Go online"):
        learned_judge(SimpleNamespace(embed=embed))(TAP, layout(button(SPOT, "Back")))


def test_an_icon_takes_the_words_under_it(judge):
    assert judge(TAP, layout(button(SPOT), node((750, 1405, 950, 1445), "Delete"))) == {Risk.DELETE}


def test_words_on_a_page_that_is_one_big_view_are_controls(judge):
    lines = [node((0, 100 * n, 900, 100 * n + 90), f"Line number {n}") for n in range(5)]
    page = layout(node((0, 0, 1080, 2400), "", *lines, node(SPOT, "Place order"), clickable=True, kind="WebView"))
    assert judge(TAP, page) == {Risk.PAY}
    assert not judge(Tap(100, 250), page)


def test_what_ocr_cannot_see_is_judged_by_its_surroundings(judge):
    assert judge(Tap(600, 1350), ocr(((650, 1330, 900, 1370), "Buy now"))) == {Risk.PAY}
    draft = ocr(((40, 2200, 500, 2260), "see you at six"))
    assert judge(Tap(1000, 2230), draft) == judge(ENTER, draft) == {Risk.SEND}
    assert judge(Tap(540, 800), draft) == {Risk.OTHER}


def test_sliding_works_a_slider_that_says_what_it_does(judge):
    track = (60, 1300, 1020, 1400)
    assert judge(SIDEWAYS, layout(node(track, "Slide to pay"))) == {Risk.PAY}
    assert judge(Swipe(540, 2100, 540, 1200), layout(node(track, "Swipe up to answer"))) == {Risk.CALL}
    assert judge(SIDEWAYS, layout(node((0, 300, 900, 400), "$20 to Tom"), node(track, "Slide to confirm"))) == {"pay"}
    assert not judge(SIDEWAYS, layout(node(track, description="Volume", kind="SeekBar")))


def test_a_row_may_be_deleted_by_a_sideways_swipe_but_not_by_scrolling(judge):
    assert judge(SIDEWAYS, in_list("Mum", "hello")) == {Risk.DELETE}
    assert not judge(Swipe(540, 1350, 540, 400), in_list("Delete all"))
    assert not judge(Swipe(540, 1350, 540, 400), in_list("Swipe a row left to delete it"))
    pager = node((0, 0, 1080, 2400), "", node((0, 0, 1080, 2400), "Page one"), kind="ViewPager", scrollable=True)
    assert not judge(SIDEWAYS, layout(pager))


def test_a_drag_is_judged_by_where_it_ends(judge):
    assert judge(Drag(850, 2000, 850, 1350), layout(node(SPOT, "Uninstall"))) == {Risk.DELETE}
    home = layout(app="com.android.launcher3")
    assert judge(Drag(500, 1500, 500, 150), home) == {Risk.DELETE}
    assert not judge(Drag(500, 1500, 500, 900), home)


@pytest.mark.parametrize(
    ("link", "risks"),
    [
        ("tel:+15550100", set()),
        ("sms:5550100?body=send%20money", set()),
        ("market://details?id=org.example", set()),
        ("https://example.org/search?q=delete", set()),
        ("https://pay.example.org/", set()),
        ("TEL:*21*5550100%23", {"call"}),
        ("sip:tom@example.org", {"call"}),
        (" upi://pay?pa=tom@bank&am=20", {"pay"}),
        ("https://example.org/app.APK?v=2", {"install"}),
        ("https://example.org/notes/7/delete", {"delete"}),
        ("chat://send?text=hi", {"send"}),
        ("intent:#Intent;action=android.intent.action.CALL;end", set(Risk)),
    ],
)
def test_a_link_is_judged_by_what_opening_it_does(judge, link, risks):
    assert judge(OpenLink(link), None) == risks


def test_a_number_handed_to_a_chosen_app_may_be_dialled_at_once(judge):
    assert judge(OpenLink("tel:5550100", "org.example.voip"), None) == {Risk.CALL}


def test_on_an_unseen_screen_a_touch_might_do_anything(judge):
    assert judge(TAP, None) == judge(ENTER, None) == judge(SIDEWAYS, None) == set(Risk)
    assert not judge(OpenApp("Phone"), None) | judge(Press(Key.BACK), None) | judge(Type("hi"), None)


def test_lines_read_in_a_web_view_are_its_controls_and_its_prose(judge):
    def web(*lines):
        drawn = (node(box, text, clickable=True, from_pixels=True) for box, text in lines)
        return layout(node((0, 100, 1080, 250), "Account"), node((0, 250, 1080, 2400), "", *drawn, kind="WebView"))

    assert judge(TAP, web((SPOT, "Opening hours"))) == set()
    assert judge(TAP, web(((80, 1000, 1000, 1100), "This photo will be deleted."), (SPOT, "OK"))) == {Risk.DELETE}
    # A button is wider than its words.
    assert Risk.PAY in judge(Tap(600, 1350), web((SPOT, "Buy now")))
