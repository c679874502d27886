import pytest

from voicegw.route import Router


@pytest.fixture
def pronunciations(tmp_path):
    return tmp_path / "pronunciations.txt"


@pytest.fixture
def router(pronunciations):
    return Router(pronunciations)


@pytest.fixture
def say(router):
    return lambda text, as_route=None: router.plan(text, as_route).spoken


@pytest.fixture
def voices(router):
    return lambda text: [(piece.language, piece.text) for piece in router.plan(text).pieces]
