import pytest

from sideclaw.edge.devices.browser.sites import address, app_of, page_of, site_of


@pytest.mark.parametrize(
    ("typed", "url", "site", "name"),
    [
        ("WWW.Example.com/a b", "https://WWW.Example.com/a%20b", "example.com", "Example"),
        ("mail.example.co.uk", "https://mail.example.co.uk", "mail.example.co.uk", "Mail Example"),
        ("localhost:8123/x", "http://localhost:8123/x", "localhost:8123", "localhost:8123"),
        ("nas.home.arpa:81", "http://nas.home.arpa:81", "nas.home.arpa:81", "nas.home.arpa:81"),
        ("nas.lan.example", "https://nas.lan.example", "nas.lan.example", "Nas Lan"),
        ("https://bank.example@other.example/", "https://bank.example@other.example/", "other.example", "Other"),
    ],
)
def test_an_address_names_its_app(typed, url, site, name):
    assert (address(typed), site_of(url), app_of(site).name) == (url, site, name)


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("", "/"),
        ("/orders/1042/edit?x=1", "/orders/*/edit"),
        ("/wiki/Rye", "/wiki/*"),
        ("/a.php#/inbox/7?q", "/a/inbox/*"),
    ],
)
def test_records_of_one_kind_are_one_page(path, page):
    assert page_of(f"https://example.com{path}") == page
