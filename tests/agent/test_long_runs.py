import gc
import itertools
import tracemalloc

import pytest

from handeye import Agent
from handeye.core.errors import ContextOverflow
from handeye.dialects.budget import request_tokens
from playing import FINISH, Answering, call, says, text_of

COUNTER = "<button onclick='count.textContent++'>More</button><p id=count>0</p>"
ROWS = "".join(f"<a href=#{row}>Link to the row numbered {row}</a> " for row in range(40))
CLICK = call("click", element=0)


def size(request):
    return request_tokens(request.messages) + request.sampling.max_tokens


def images(request):
    return sum(len(message.frames) for message in request.messages)


@pytest.mark.parametrize(("measure", "limit"), [(images, 2), (size, 8192), (size, 3500)])
async def test_v1_an_overflow_makes_this_and_later_requests_smaller(browse, tmp_path, measure, limit):
    refused, answered = [], []

    def server(request):
        if measure(request) > limit:
            refused.append(len(answered))
            raise ContextOverflow("too large")
        answered.append(request)
        return says(CLICK) if len(answered) < 10 else FINISH

    run = await Agent(Answering(server), runs_dir=tmp_path).run("Count the sheep.", await browse(COUNTER + ROWS))
    assert run.outcome == "done"
    assert refused
    assert max(refused) < 6
    assert all("Count the sheep." in text_of(request) and request.messages[-1].frames for request in answered)


@pytest.mark.parametrize("options", [{}, {"reply_tokens": 4000}])
async def test_v1_a_server_that_takes_nothing_ends_the_run_in_its_own_words(browse, tmp_path, options):
    def server(request):
        raise ContextOverflow("Raise --its-own-setting.")

    run = await Agent(Answering(server), runs_dir=tmp_path, **options).run("Count.", await browse(COUNTER))
    assert (run.outcome, run.message) == ("model_error", "Raise --its-own-setting.")


async def test_v1_300_browser_steps_stay_in_budget_keep_notes_and_keep_memory_flat(browse, tmp_path):
    numbers = itertools.count(1)
    held = {}

    def server(request):
        number = next(numbers)
        assert size(request) <= 8192
        assert images(request) <= 3
        assert number == 1 or "The code is 4711." in text_of(request)
        if number == 170:
            tracemalloc.start()
        if number in (220, 300):  # by then the bounded caches hold only what was traced
            gc.collect()
            held[number] = tracemalloc.get_traced_memory()[0]
        if number == 300:
            tracemalloc.stop()
            return FINISH
        return says(call("note", text="The code is 4711."), CLICK) if number == 1 else says(CLICK)

    agent = Agent(Answering(server), runs_dir=tmp_path, max_steps=300, context_tokens=8192, max_images=3)
    try:
        run = await agent.run("Count.", await browse(COUNTER + ROWS))
    finally:
        tracemalloc.stop()
    assert (run.outcome, len(run.steps)) == ("done", 300), run.message
    assert run.last_observation.elements[1].label == "299"
    # A step's own record is about 10 kB. Keeping its frame would add 100 kB.
    assert (held[300] - held[220]) / 80 < 16_000
