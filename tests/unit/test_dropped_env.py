import threading

import pixelide
from pixelide.env import background
from tests.support import write_task


def test_an_env_may_be_collected_in_a_thread_that_the_loop_waits_for(tmp_path):
    held = [pixelide.Env(write_task(tmp_path), mode="text")]
    held[0]._own()

    async def wait_for_its_collection():
        collector = threading.Thread(target=held.clear, daemon=True)
        collector.start()
        collector.join(10)
        return not collector.is_alive()

    assert background.run(wait_for_its_collection())
