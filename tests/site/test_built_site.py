import pytest

from derive.formula.losses import LOSSES
from tests.site.building import ROOT, built_site


@pytest.fixture
def site(tmp_path_factory):
    return built_site(tmp_path_factory)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_two_builds_give_the_same_bytes(site, tmp_path_factory):
    first, second = contents(site), contents(built_site(tmp_path_factory, seed=2))
    assert [path for path in first | second if first.get(path) != second.get(path)] == []


def test_no_page_is_heavy_or_holds_a_path_of_the_machine(site):
    for page in site.rglob("*.html"):
        assert page.stat().st_size < 10**6, page
        assert str(ROOT) not in page.read_text(encoding="utf-8"), page


def test_the_gallery_has_every_named_loss(site):
    gallery = (site / "manual" / "losses.html").read_text(encoding="utf-8")
    assert [name for name in LOSSES if f"--loss {name}" not in gallery] == []
