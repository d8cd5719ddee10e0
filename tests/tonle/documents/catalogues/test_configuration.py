import pytest

from tests.tonle.documents.rewriting import rewritten

CONFIGURATION = {
    "mkdocs.yml": "site_name: My site\ntheme: material\nx: !!python/name:a.b ''\n",
    "ci.yml": "name: Run the tests\non: push\njobs:\n  a:\n    steps:\n      - run: make all\n",
    "stack.yaml": "services:\n  web:\n    image: nginx\n    ports: [80:80, 443:443]\n    init: true\n",
    "application.properties": "server.port=8080\nspring.profiles.active=dev\ntitle=My app\n",
    "package.json": '{"name": "app", "description": "My app", "main": "index.js"}',
    "base.json": '{"compilerOptions": {"module": "commonjs"}}',
    "upload.json": '{"name": "app", "scripts": {"test": "jest"}, "dependencies": {"a": "latest"}}',
    "hosts.json": '{"mode": "fast", "host": "example.org", "port": 80, "tls": true}',
}
MESSAGES = {
    "app.properties": "a=save\nb=cancel\nmax=5\n",
    "words.yml": "a: save\nb: sign-in\n",
    "help.yml": "questions:\n  - question: Why is it so?\n    answer: Nobody knows\n",
    "a.json": '{"a": "hello", "site": "example.org"}',
    "tasks.json": '{"a": "new", "b": "done", "rules": "terms"}',
    "validators.yml": "user:\n  blank: Please enter a name\n  save: save\n",
    "config.properties": "title=Settings\nblurb=Choose a branch for {0}\n",
    "list.properties": "view\\ all=all\n",
    "messages.properties": "a=details\n",
    "menu.json": '{"on": "On", "jobs": "Jobs", "scripts": "Scripts"}',
    "settings.json": '{"title": "Settings", "theme": "Choose a theme"}',
    "data.json": '[{"id": "a_1", "n": 1, "url": "https://example.org", "text": "A good day"}]',
}


@pytest.mark.parametrize("name", CONFIGURATION)
def test_configuration_is_copied_with_a_warning(tmp_path, name):
    warnings = []
    assert rewritten(tmp_path, name, CONFIGURATION[name], warnings=warnings) == (CONFIGURATION[name], [])
    assert "looks like a program's configuration" in warnings[0]


@pytest.mark.parametrize("name", MESSAGES)
def test_messages_and_data_are_translated(tmp_path, name):
    warnings = []
    result, _ = rewritten(tmp_path, name, MESSAGES[name], warnings=warnings)
    assert result != MESSAGES[name]
    assert not warnings
