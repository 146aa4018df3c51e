from sideclaw.edge.devices.browser.chromium import environment


def test_sites_on_this_network_are_kept_from_a_proxy_as_well_as_those_that_the_person_listed(monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "example.org")
    assert {"<local>", ".local", "192.168.0.0/16", "example.org"} <= set(environment()["no_proxy"].split(","))
