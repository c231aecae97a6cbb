"""Who can reach the workbench."""

import requests


def test_only_its_owner_gets_in(start):
    _, address = start()
    root, owner = address.partition("/?")[0], requests.Session()
    assert "frame-ancestors 'none'" in owner.get(address).headers["Content-Security-Policy"]
    for path in ("/", "/api/status", "/static/page.css", "/?token=wrong", "/?token=猫"):
        assert requests.get(root + path).status_code == 401
    assert requests.get(address, headers={"Host": "evil.test"}).status_code == 403
    for origin in (None, "null", "http://127.0.0.1:1"):
        assert (
            owner.post(f"{root}/api/stop", json={}, headers={"Origin": origin}).status_code == 403
        )
    assert owner.post(f"{root}/api/stop", json={}, headers={"Origin": root}).status_code == 200
    naming_a_model = {"question": "?", "descriptions": {}, "follows": None, "model": "openai:other"}
    assert (
        owner.post(f"{root}/api/ask", json=naming_a_model, headers={"Origin": root}).status_code
        == 400
    )


def test_each_start_has_a_new_token(start):
    _, address = start()
    assert start()[1].partition("token=")[2] not in address
