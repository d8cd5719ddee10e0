import pytest

from tests.standin.pairs import pairs

ENGLISH, KHMER = pairs()[0]


@pytest.mark.parametrize(
    ("fields", "translation"),
    [
        ({"text": ENGLISH}, KHMER),
        ({"text": ENGLISH, "mode": "beam", "beam_size": 5, "max_new_tokens": 128}, KHMER),
        ({"text": KHMER, "direction": "km2en", "max_new_tokens": 256}, ENGLISH),
        ({"text": ""}, ""),
        ({"text": " \n"}, ""),
    ],
)
def test_translates(server, fields, translation):
    reply = server.http.post("/api/translate", json=fields).json()
    assert reply == {"translation": translation, "direction": fields.get("direction", "en2km")}


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"direction": "up"}, 400, "direction"),
        ({"direction": "en2fr"}, 400, "'fr'"),
        ({"beam_size": 11}, 422, "beam_size"),
        ({"max_new_tokens": 10}, 422, "max_new_tokens"),
        ({"text": None}, 422, "text"),
        ({"text": "a" * 3_000_000}, 413, "limit"),
    ],
)
def test_refusals_name_the_cause(server, fields, status, named):
    reply = server.http.post("/api/translate", json={"text": ENGLISH} | fields)
    assert (reply.status_code, list(reply.json())) == (status, ["detail"])
    assert named in reply.json()["detail"]


def test_untranslated_text_is_reported(server):
    assert server.http.post("/api/translate", json={"text": "Это русский текст."}).json()["warnings"]


def test_only_health_is_open(keyed, new_key):
    assert keyed.http.get("/api/health").json()["status"] == "ok"
    assert keyed.http.get("/api/info").status_code == keyed.http.post("/api/translate").status_code == 401
    info = keyed.http.get("/api/info", headers={"Authorization": f"Bearer {new_key()}"}).json()
    assert (info["model"], info["directions"]) == ("standin", ["en2km", "km2en"])


def test_the_description_has_only_the_own_api(server):
    paths = server.http.get("/docs/openapi.json").json()["paths"]
    assert {path.split("/")[1] for path in paths} == {"v1", "health", "metrics"}
    assert server.http.get("/openapi.json").json()["paths"] == paths
