"""Telling the prose in a folder from the code, configuration and data that share its file types.

In a plain folder, whatever can be translated is, unless it is well known to be read by a program. In a *project*, which
is the folder of a site or an app, it is the other way round: only pages and documents are translated.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from tonle.documents.folders.locales import BUNDLE_NAME, is_in_locale_folder, language_of, localized
from tonle.documents.folders.tree import Tree
from tonle.documents.formats import MARKDOWN, format_of

# The end of a path that shows a project. What comes before it is the project's folder.
_PROJECT_SIGN = re.compile(
    r"(?:^|/)(?:"
    r"mkdocs\.ya?ml|zensical\.toml|docusaurus\.config\.\w+|\.vitepress/.*|book\.toml|_(?:config|quarto)\.yml"
    r"|hugo\.(?:toml|ya?ml|json)|theme\.toml|config/_default/.*|archetypes/default\.md|layouts/_default/.*"
    r"|package\.json|composer\.json|pyproject\.toml|setup\.py|manage\.py|Gemfile|config/application\.rb|go\.mod"
    r"|Cargo\.toml|CMakeLists\.txt|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|AndroidManifest\.xml|pubspec\.yaml"
    r"|Package\.swift|[^/]+\.(?:csproj|vbproj|sln|xcodeproj/.*)"
    r"|values/strings\.xml|[^/]+\.lproj/.*|_locales/.*"
    r")$"
)
_SITE_WITH_LOCALES = re.compile(r"(?:hugo|theme|config)\.toml|hugo\.(?:ya?ml|json)|docusaurus\.config\.\w+")
_CONFIGURATION = re.compile(
    r"(?:package|package-lock|npm-shrinkwrap|composer|manifest|vercel|firebase|angular|deno|renovate|_category_)\.json"
    r"|(?:[tj]sconfig|appsettings)\b.*\.json|(?:.*\.)?(?:config|schema)\.json"
    r"|(?:(?:dev|test|docs?)[-_])?requirements(?:[-_.](?:dev|tests?|docs?|lock))?\.txt"
    r"|(?:robots|ads|app-ads|security|CMakeLists)\.txt"
    r"|(?:AndroidManifest|pom|sitemap|browserconfig|opensearch|crossdomain)\.xml|google[0-9a-f]{16}\.html"
    r"|(?:application|gradle|local|log4j2?)\b.*\.properties"
)
_LICENCE = re.compile(r"(?:[A-Z]+-)?(?:LICEN[CS]E|COPYING|NOTICE|OFL)(?:[-_.][\w.-]+)?")
_CONTENT_FOLDER = re.compile(r"(?:versioned_)?docs?|documentation|content(?:\..+)?|blog|_posts|guides?|pages")
_CODE_FOLDER = re.compile(
    r"(?:__)?(?:tests?|fixtures?|snapshots|mocks)(?:__)?|testdata|spec|androidTest|.+Tests|e2e"
    r"|vendor|third[-_]party|Pods|themes|archetypes"
    r"|_site|build|dist|target|obj|DerivedData"
)
_TEMPLATE_FOLDER = re.compile(r"_?(?:layouts|includes)|templates|partials|views|overrides")
_ASSET_FOLDER = re.compile(r"src|lib|assets|static|public|resources|res|_?data|snippets|scripts|requirements|fastlane")
_DOWNLOAD_FOLDER = re.compile(r"_?downloads?")
_TEMPLATE = re.compile(rb"\A(?:\xef\xbb\xbf)?(?:---|\+\+\+)|\{[{%]|<%|<\?php|\s(?:th:|\*ng)\w+=")
_SENTENCE = re.compile(r"(?m)^(?![#/;-])(?:[^\W\d_]+,? ){3}|[\u0e00-\u0eff\u1780-\u17ff\u3040-\u9fff]{8}")
_DATA = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xml", ".yml", ".yaml", ".properties")
OTHER_DOCUMENTS = {".doc", ".rtf", ".pages", ".xls", ".ods", ".ppt", ".odp", ".rst", ".adoc", ".tex", ".ipynb"}
OTHER_DOCUMENTS |= {".qmd", ".rmd", ".org", ".xhtml", ".docm", ".xlsm", ".pptm", ".ass", ".ftl", ".storyboard", ".xib"}
OTHER_ARCHIVES = {".gz", ".zst", ".tgz", ".tar", ".bz2", ".xz", ".7z", ".rar"}

_AS_CONFIGURATION = "configuration or data"


class Folder:
    """The files of a folder, and what each of them is."""

    def __init__(self, tree: Tree, source: str | None) -> None:
        files = tree.files
        self._tree = tree
        self._files = set(files)
        self._source = source or "en"
        self._projects = set(self._find_projects())
        # A site shows the strings of the language in its configuration, which is copied.
        self._site_locales = {file.parent / "i18n" for file in files if _SITE_WITH_LOCALES.fullmatch(file.name)}
        self._sites = {file.parent for file in files if file.name in ("index.html", "index.htm")}
        self._translations = {part for file in files for part in self._translated_parts(file)}

    def _find_projects(self) -> Iterator[Path]:
        for file in self._files:
            path = file.as_posix()
            if sign := _PROJECT_SIGN.search(path):
                project = Path(path[: sign.start()])
                yield project.parent if project.name == "res" else project
            elif file.stem == "config" and file.parent / "content" in self._tree.folders:  # Hugo's older name
                yield file.parent

    def is_in_project(self, file: Path) -> bool:
        return not self._projects.isdisjoint(file.parents)

    def may_be_messages(self, file: Path) -> bool:
        """Whether a file is where an app could keep its own strings."""
        is_own = self.is_in_project(file) and not _is_hidden(file) and not self._is_in(file, _CODE_FOLDER)
        return is_own and self._site_locales.isdisjoint(file.parents) and not _CONFIGURATION.fullmatch(file.name)

    def why_copied(self, file: Path) -> str | None:
        """Why a file is not translated, or None if it is. The reason is "" if nobody would expect it to be."""
        suffix = file.suffix.lower()
        if _is_hidden(file):
            return "hidden files" if suffix in MARKDOWN else ""
        found = format_of(file.name)
        if not found:
            is_document = suffix in OTHER_DOCUMENTS or suffix in OTHER_ARCHIVES
            return "their types cannot be translated" if is_document else ""
        if found.wrapper:
            return self._why_wrapper_is_copied(file, is_zip=found.archive)
        if _CONFIGURATION.fullmatch(file.name):
            return _AS_CONFIGURATION
        if self.is_in_project(file):
            return self._why_copied_in_project(file, suffix)
        if (
            suffix in (".html", ".htm")
            and self._is_in(file, _TEMPLATE_FOLDER)
            and _TEMPLATE.search(self._tree.start_of(file))
        ):
            return "templates"
        if suffix in (".yml", ".yaml", ".properties") and not _is_named_as_messages(file):
            return _AS_CONFIGURATION
        return "licences" if _LICENCE.fullmatch(file.name) and file.name.startswith(("LICEN", "COPYING")) else None

    def _why_wrapper_is_copied(self, file: Path, is_zip: bool) -> str | None:
        """A dataset's shards are translated. What a site or an app offers as a download stays as it is."""
        is_download = any(map(_DOWNLOAD_FOLDER.fullmatch, file.parent.parts))
        is_in_site = not self._sites.isdisjoint(file.parents)
        if is_zip or is_download or is_in_site or self.is_in_project(file):
            return "archives or downloads, which can be translated one by one"
        return self.why_copied(file.with_suffix(""))

    def _why_copied_in_project(self, file: Path, suffix: str) -> str | None:
        if _LICENCE.fullmatch(file.name) and not (suffix in MARKDOWN and self._is_content(file)):
            return "licences"
        if self._is_in(file, _CODE_FOLDER):
            return "tests, themes, libraries or build results"
        if not self._site_locales.isdisjoint(file.parents) or not self._translations.isdisjoint((file, *file.parents)):
            return "they belong to other languages or to the site's settings"
        if self._is_in(file, _TEMPLATE_FOLDER):
            return "templates"
        if suffix in (".html", ".htm") and _TEMPLATE.search(self._tree.start_of(file)):
            return "templates"
        if suffix == ".txt" and (self._is_in(file, _ASSET_FOLDER) or not self._has_sentences(file)):
            return _AS_CONFIGURATION
        return _AS_CONFIGURATION if suffix in _DATA else None

    def _is_in(self, file: Path, name: re.Pattern[str]) -> bool:
        """Whether a file is in a folder of that name. In docs/, a folder named tests or themes is only a subject."""
        for folder in reversed(file.parents[:-1]):
            if _CONTENT_FOLDER.fullmatch(folder.name) and folder not in self._projects:
                return False
            is_subject = file.suffix in MARKDOWN and self._is_vitepress_page(folder)
            is_above_project = self._projects and self._projects.isdisjoint(folder.parents)
            if name.fullmatch(folder.name) and not is_subject and not is_above_project:
                return True
        return False

    def _is_vitepress_page(self, path: Path) -> bool:
        return any(folder / ".vitepress" in self._tree.folders for folder in path.parents if folder in self._projects)

    def _is_content(self, file: Path) -> bool:
        return any(_CONTENT_FOLDER.fullmatch(part) for part in file.parent.parts)

    def _translated_parts(self, page: Path) -> Iterator[Path]:
        """The page, or a folder above it, if its name has another language's tag and the original is there too.

        index.fr.md, content.fr/ and fr/ are such names. An index proves nothing of a folder, which it/ may have too.
        """
        if page.suffix not in (*MARKDOWN, ".html"):
            return
        for part in (page, *page.parents[:-1]):
            ending = page.suffix if part == page else ""
            name, _, tag = part.name.removesuffix(ending).rpartition(".")
            if language_of(tag) in (None, self._source) or (ending and not name):
                continue
            is_weak = not name and page.parent == part and page.stem.lower() in ("index", "_index", "readme")
            names = (name + ending, f"{name}.{self._source}{ending}".lstrip("."))
            if not is_weak and any(part.parent / each / page.relative_to(part) in self._files for each in names):
                yield part

    def _has_sentences(self, file: Path) -> bool:
        return bool(_SENTENCE.search(self._tree.start_of(file).decode(errors="ignore")))


def _is_hidden(file: Path) -> bool:
    return any(part.startswith(".") for part in file.parts)


def _is_named_as_messages(file: Path) -> bool:
    cut = localized(file)
    return bool(cut and cut.tag) or is_in_locale_folder(file) or bool(BUNDLE_NAME.search(file.stem))
