import pytest
from hypothesis import settings

import skeletal_learning as sl
from people import people_study
from shapes import polydata, sample
from skeletal_learning.cli.main import main

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shape():
    return sample()


@pytest.fixture(scope="session")
def srep(shape):
    return sl.fit_srep(polydata(shape), space="LPS")


@pytest.fixture
def run(capfd):
    """Runs a command line, and gives its exit code, output and errors."""

    def run(*args):
        code = main([str(arg) for arg in args])
        return (code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return people_study(tmp_path_factory.mktemp("people"))
