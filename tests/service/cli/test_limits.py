import click
import pytest

from service.cli.main import serve


def test_days_that_are_not_a_number_are_refused():
    with pytest.raises(click.BadParameter, match="'nan' is not a number"):
        serve.make_context("serve", ["--keep-days", "nan"])
