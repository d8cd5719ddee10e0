"""Sets up Weblate's back ends through its own pages, and asks them for suggestions. scripts/check-weblate runs it."""

import io
import os
import secrets
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

PORT = 8000  # free, since the network is this check's own
HOUSE = "The house is small."
PLACEHOLDERS = "Hello %(name)s, you have %(count)d new messages."
MARKUP = "Read the <a href='/terms'>terms</a> before you sign."
CATALOGUE = rf"""
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"

msgid "{HOUSE}"
msgstr ""

#, python-format
msgid "{PLACEHOLDERS}"
msgstr ""

msgid "{MARKUP}"
msgstr ""
"""


@contextmanager
def serving(model):
    """Run Tonle with one key, which it yields."""
    with tempfile.TemporaryDirectory() as data:
        key = subprocess.check_output(["tonle", "keys", "add", "--data", data], text=True).strip()
        command = ["tonle", "serve", "--model", model, "--data", data, "--port", str(PORT), "--replicas", "1"]
        with open(f"{os.environ['WEBLATE_WORK']}/tonle.log", "w+") as log:
            server = subprocess.Popen(command, stderr=log, stdout=log)
            try:
                while "Ready at" not in Path(log.name).read_text():
                    assert server.poll() is None, f"Tonle did not start. See {log.name}."
                    time.sleep(0.2)
                yield key
            finally:
                server.terminate()
                server.wait()


def signed_in():
    from weblate.auth.models import User

    name = secrets.token_hex(4)
    user = User.objects.create(username=name, email=f"{name}@localhost", full_name=name, is_superuser=True)
    browser = Client(headers={"Host": "localhost", "Authorization": f"Token {user.auth_token.key}"})
    browser.force_login(user, "weblate.accounts.auth.WeblateUserBackend")
    return browser


def create(browser, path, **fields):
    reply = browser.post(f"/api/{path}/", fields)
    assert reply.status_code in (200, 201), reply.content
    return reply.json()


def new_project(browser):
    """A project with a catalogue and a glossary, each in German. Returns its name."""
    name = f"p{secrets.token_hex(4)}"
    create(browser, "projects", name=name, slug=name, web="https://example.com/")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("de.po", CATALOGUE)
    upload = SimpleUploadedFile("app.zip", archive.getvalue())
    fields = {"file_format": "po", "filemask": "*.po", "new_lang": "none", "zipfile": upload}
    create(browser, f"projects/{name}/components", name="app", slug="app", **fields)
    return name


def set_up(browser, service, key):
    """Send the service's settings form, and return its errors."""
    fields = {"url": f"http://127.0.0.1:{PORT}/", "key": key, "source_language": "auto", "formality": "default"}
    reply = browser.post(f"/manage/machinery/{service}/", fields)
    if reply.status_code == 302:
        return ""
    return str(reply.context_data["form"].errors.as_text())


def suggestion(browser, project, service, source):
    from weblate.trans.models import Unit

    units = Unit.objects.filter(translation__component__project__slug=project, translation__language__code="de")
    reply = browser.post(f"/js/translate/{service}/{units.get(source=source).id}/").json()
    assert reply["responseStatus"] == 200, reply
    text = reply["translations"][0]["text"]
    print(f"{service}: {source} -> {text}")
    return text


def add_term(browser, project, term, translation):
    create(browser, f"translations/{project}/glossary/de/units", source=term, target=translation, state=20)


def check(key):
    browser = signed_in()
    project = new_project(browser)
    for service in ("deepl", "libretranslate"):
        assert "Could not fetch" in set_up(browser, service, "wrong")
        errors = set_up(browser, service, key)
        assert not errors, errors
        assert suggestion(browser, project, service, HOUSE) == "Das Haus ist klein."
        greeting = suggestion(browser, project, service, PLACEHOLDERS)
        assert "%(name)s" in greeting and "%(count)d" in greeting and "Nachrichten" in greeting
        link = suggestion(browser, project, service, MARKUP)
        assert "<a href='/terms'>" in link and "</a>" in link and link != MARKUP

    # Weblate stores its glossary in Tonle, and replaces the entries when a term is added.
    add_term(browser, project, "house", "Chalet")
    assert "Chalet" in suggestion(browser, project, "deepl", HOUSE)
    add_term(browser, project, "small", "winzig")
    assert "winzig" in suggestion(browser, project, "deepl", HOUSE)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "local_settings"
    django.setup()
    call_command("migrate", verbosity=0)
    with serving(sys.argv[1]) as key:
        check(key)
    print("Both back ends work.")
