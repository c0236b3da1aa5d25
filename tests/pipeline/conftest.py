import pytest
from workspace import Workspace


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """One finished run, d/m, with all its figures."""
    workspace = Workspace(tmp_path_factory.mktemp("我的 folder"))
    workspace.printed = workspace.snakemake("figures", cores=2)
    return workspace


@pytest.fixture
def finished(original, tmp_path):
    return original.copy(tmp_path / "copy")
