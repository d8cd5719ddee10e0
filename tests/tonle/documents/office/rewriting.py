"""Runs an Office format on a file that the test builds."""

import io
from zipfile import ZipFile

from lxml import etree

from benchmarks.samples._office import package
from tests.tonle.documents.rewriting import shout
from tonle.documents.document import Document
from tonle.documents.formats import rewrite


class Result:
    def __init__(self, path, parts, change=shout, target="de"):
        package(path, parts)
        self.units, collected, self.path = [], [], path.with_stem("after")
        first, second = Document(path, path.name, target, collecting=True), Document(path, path.name, target)
        rewrite(first, io.BytesIO(), lambda unit, where: collected.append((unit, where)) or unit)
        with self.path.open("wb") as out:
            rewrite(second, out, lambda unit, where: self.units.append((unit, where)) or change(unit))
        assert collected == self.units
        self.warnings = second.warnings
        self.before, self.after = (
            {name.rpartition("/")[2]: file.read(name) for name in file.namelist()}
            for file in map(ZipFile, (path, self.path))
        )

    def find(self, part, name):
        return list(etree.fromstring(self.after[f"{part}.xml"]).iter("{*}" + name))

    def texts(self, part, name="t"):
        return ["".join(each.itertext()) for each in self.find(part, name)]
