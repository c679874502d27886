import pytest

from benchmarks.chaos.scene import open_scene
from tests.gateway import until


@pytest.fixture
async def scene(tmp_path, database_url):
    async with open_scene(tmp_path, 40, database_url) as opened:
        yield opened


@pytest.fixture
def join(scene):
    """Starts one more process, and returns it once it takes turns. The first also leads."""

    async def start():
        gateway = scene.gateway
        process = await scene.launch()
        await until(lambda: len(gateway.logged("joined")) >= len(gateway.processes) and gateway.logged("leading"))
        return process

    return start
