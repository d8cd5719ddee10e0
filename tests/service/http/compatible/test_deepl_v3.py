"""Multilingual glossaries, through DeepL's own client."""

from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Dictionary

from tests.harness.processes import wait_for
from tests.standin.pairs import pairs
from tonle.errors import BadRequest
from tonle.storage.glossaries import Glossaries

LOVE, LOVE_KM = pairs()[0]


@pytest.fixture
def client(keyed, new_key):
    return deepl.DeepLClient(new_key(), server_url=keyed.url)


@pytest.fixture
def glossary(client):
    dictionaries = [Dictionary("KM", "EN-US", {"កម្ពុជា": "Srok"}), Dictionary("EN", "KM", {"Cambodia": "Kampuchea"})]
    return client.create_multilingual_glossary("Places", dictionaries)


def sizes(glossary):
    return {(each.source_lang, each.target_lang): each.entry_count for each in glossary.dictionaries}


def into_khmer(client, glossary):
    return client.translate_text(LOVE, source_lang="EN", target_lang="KM", glossary=glossary).text


def test_each_direction_has_its_own_dictionary(client, glossary):
    assert sizes(glossary) == {("KM", "EN"): 1, ("EN", "KM"): 1}
    assert "Kampuchea" in into_khmer(client, glossary)
    assert "Srok" in client.translate_text(LOVE_KM, source_lang="KM", target_lang="EN-GB", glossary=glossary).text
    (read,) = client.get_multilingual_glossary_entries(glossary, "EN", "KM").dictionaries
    assert deepl.convert_tsv_to_dict(read.entries) == {"Cambodia": "Kampuchea"}
    assert [each.name for each in client.list_multilingual_glossaries()] == ["Places"]


def test_a_document_gets_the_dictionary_of_its_languages(client, glossary):
    options = {"source_lang": "EN", "target_lang": "KM", "glossary": glossary}
    handle = client.translate_document_upload(LOVE, filename="ប្រចាំ.txt", **options)
    wait_for(lambda: client.translate_document_get_status(handle).done)
    assert "Kampuchea" in client.translate_document_download(handle).content.decode()


def test_a_change_holds_for_the_very_next_request(client, glossary):
    assert "Kampuchea" in into_khmer(client, glossary)
    merged = client.update_multilingual_glossary_dictionary(
        glossary, Dictionary("EN", "KM", {"Cambodia": "Kambuja", "water": "Tuk"})
    )
    assert sizes(merged) == {("KM", "EN"): 1, ("EN", "KM"): 2}
    assert "Kambuja" in into_khmer(client, glossary)
    assert client.replace_multilingual_glossary_dictionary_from_csv(glossary, "EN", "KM", "tea,Tae").entry_count == 1
    assert into_khmer(client, glossary) == LOVE_KM
    renamed = client.update_multilingual_glossary_name(glossary, "Drinks")
    assert (renamed.name, renamed.creation_time) == ("Drinks", glossary.creation_time)


def test_dictionaries_are_deleted_and_then_the_glossary(client, glossary):
    for dictionary in glossary.dictionaries:
        client.delete_multilingual_glossary_dictionary(glossary, dictionary)
        with pytest.raises(deepl.GlossaryNotFoundException, match="no dictionary"):
            client.get_multilingual_glossary_entries(glossary, dictionary.source_lang, dictionary.target_lang)
    assert client.get_multilingual_glossary(glossary.glossary_id).dictionaries == []
    with pytest.raises(deepl.DeepLException, match="into no language"):
        into_khmer(client, glossary.glossary_id)
    client.delete_multilingual_glossary(glossary)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.update_multilingual_glossary_name(glossary, "Gone")


def test_both_versions_see_the_same_glossaries(client):
    old = client.create_glossary("Old", "EN", "KM", {"Cambodia": "Kampuchea"})
    client.update_multilingual_glossary_dictionary_from_csv(old.glossary_id, "EN", "KM", "tea,Tae")
    assert client.get_glossary_entries(old) == {"Cambodia": "Kampuchea", "tea": "Tae"}


def test_dictionaries_may_come_as_a_form_as_the_node_client_sends_them(keyed, new_key):
    def fields(index, source, target, entries):
        dictionary = {"source_lang": source, "target_lang": target, "entries": entries, "entries_format": "tsv"}
        return {f"dictionaries[{index}].{name}": value for name, value in dictionary.items()}

    headers = {"Authorization": f"DeepL-Auth-Key {new_key()}"}
    new = {"name": "Drinks"} | fields(0, "en", "km", "tea\tតែ") | fields(1, "km", "en", "តែ\ttea")
    id = keyed.http.post("/v3/glossaries", data=new, headers=headers).raise_for_status().json()["glossary_id"]
    changed = keyed.http.patch(f"/v3/glossaries/{id}", data=fields(0, "km", "en", "ទឹក\twater"), headers=headers)
    assert [each["entry_count"] for each in changed.json()["dictionaries"]] == [1, 2]


@pytest.mark.parametrize(
    "dictionaries",
    [
        [{"entries": "one cell"}],
        [{"entries": " "}],
        [{"entries": "a\tb"}, {"entries": "c\td"}],
        [{"entries": 1}],
    ],
)
def test_a_faulty_change_changes_nothing(keyed, new_key, dictionaries):
    headers = {"Authorization": f"DeepL-Auth-Key {new_key()}"}
    pair = {"source_lang": "en", "target_lang": "km"}
    new = {"name": "Kept", "dictionaries": [pair | {"entries": "tea\tTae"}]}
    stored = keyed.http.post("/v3/glossaries", json=new, headers=headers).json()
    path = f"/v3/glossaries/{stored['glossary_id']}"
    change = {"name": "Lost", "dictionaries": [pair | each for each in dictionaries]}
    assert keyed.http.patch(path, json=change, headers=headers).status_code == 400
    assert keyed.http.get(path, headers=headers).json() == stored


def test_changes_at_the_same_time_are_all_kept(tmp_path):
    id = Glossaries(tmp_path, "owner").add("", "en", "km", {"tea": "Tae"}, []).id

    def add_term(number):
        Glossaries(tmp_path, "owner").change(id, lambda stored: stored["en", "km"].update({f"term{number}": "x"}))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(add_term, range(6)))
    assert len(Glossaries(tmp_path, "owner").entries(id)) == 7


def test_the_source_chooses_between_dictionaries_for_one_target(tmp_path):
    glossaries = Glossaries(tmp_path, "owner")
    id = glossaries.add_multilingual("", {("en", "km"): {"tea": "a"}, ("fr", "km"): {"thé": "b"}}, []).id
    assert glossaries.entries(id, "km", "FR-ca") == {"thé": "b"}
    for source in "auto", "de":
        with pytest.raises(BadRequest, match="from en or fr"):
            glossaries.entries(id, "km", source)
