"""Situations to render and parse in, and ways to grow them as the loop does."""

import json
import random
from dataclasses import replace
from functools import cache

import llguidance
from PIL import Image

from handeye.core.actions import from_call
from handeye.core.frames import Frame
from handeye.core.geometry import Box
from handeye.core.observation import Element, Observation
from handeye.core.situation import WHOLE_STEPS, DeviceInfo, Offer, Situation, ToolSpec
from handeye.core.trajectory import ActionResult, Decision, Step, Task
from handeye.dialects.budget import image_tokens, text_tokens

POINTER = ("click", "long_press", "move", "drag", "scroll", "type", "key", "open")
BROWSER = DeviceInfo(name="browser", kind="browser", actions=(*POINTER, "select", "upload", "dialog", "tab"))
DESKTOP = DeviceInfo(name="desktop", kind="desktop", actions=(*POINTER, "shell"), shell="bash on the user's laptop")
PHONE = DeviceInfo(name="phone", kind="phone", actions=POINTER)
NO_SCREEN = DeviceInfo(name="none", kind="none", actions=())
WEATHER = ToolSpec(
    name="weather",
    description="The forecast for a city.",
    parameters={
        "type": "object",
        "properties": {"city": {"type": "string"}, "days": {"$ref": "#/$defs/Days"}, "extra": {}},
        "required": ["city"],
        "$defs": {"Days": {"type": "array", "items": {"type": "number"}, "uniqueItems": True}},
    },
)
ELEMENTS = (
    Element(role="heading", label="Flights", box=Box(40, 20, 400, 60)),
    Element(role="textbox", label="To", value="Lis", states=("focused",), box=Box(40, 100, 440, 140), tag="input"),
    Element(role="text", label="Prices include tax.", box=Box(40, 160, 440, 180)),
    Element(role="combobox", label="Class", options=("Economy", "First"), box=Box(40, 200, 240, 240), tag="select"),
    Element(role="slider", label="Price", value="300", box=Box(640, 360, 1280, 396), tag="input"),
    Element(role="button", label="Search", box=Box(40, 300, 160, 340), tag="button"),
    Element(role="link", label="Help", box=Box(1200, 0, 1280, 20), tag="a"),
)


@cache
def frame(shade=0, size=(1280, 720)):
    return Frame.from_image(Image.new("RGB", size, (255 - 20 * shade, 255, 255)))


def screen(device=BROWSER, shade=0, **fields):
    shown = {} if device.kind == "none" else {"frame": frame(shade % 10), "elements": ELEMENTS}
    return Observation(device=device.name, **(shown | fields))


def situation(*devices, tools=(), secrets=(), task="Find a flight to Lisbon.", steps_left=2000, **shown):
    devices = devices or (BROWSER,)
    offer = Offer(devices=devices, tools=tools, secrets=secrets)
    task = Task(instruction=task) if isinstance(task, str) else task
    return Situation(task, offer, (), screen(devices[0], **shown), steps_left)


def act(name, **arguments):
    return from_call(name, arguments)


def call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments}, ensure_ascii=False)}</tool_call>"


def after(before, *results, conclusion="Go on.", reply="", warning="", observation=None):
    """The situation one step later. A result may be given as just its action."""
    results = tuple(r if isinstance(r, ActionResult) else ActionResult(action=r, status="ok") for r in results)
    decision = Decision(actions=tuple(r.action for r in results), conclusion=conclusion, reply=reply)
    steps = [*before.steps, Step(observation=before.observation, decision=decision, results=results, warning=warning)]
    if len(steps) > WHOLE_STEPS:
        old = steps[-WHOLE_STEPS - 1]
        forgotten = old.observation.model_copy(update={"elements": ()})
        steps[-WHOLE_STEPS - 1] = old.model_copy(update={"observation": forgotten})
    observation = observation or screen(before.device, len(steps))
    return replace(before, steps=tuple(steps), observation=observation, steps_left=before.steps_left - 1)


def clicked(current, count):
    for _ in range(count):
        current = after(current, act("click", element=5), conclusion=f"Press button {len(current.steps) + 1}.")
    return current


def text_of(request):
    return "\n".join(message.text for message in request.messages)


def frames_of(request):
    return [frame for message in request.messages for frame in message.frames]


def shape(request):
    """Each message as its role's initial, then t for a text and i for an image."""
    return [
        m.role[0] + ":" + "".join("t" if isinstance(part, str) else "i" for part in m.parts) for m in request.messages
    ]


def cost_of(request):
    images = sum(image_tokens(frame.size) for frame in frames_of(request))
    return text_tokens(text_of(request)) + images + request.sampling.max_tokens


BYTES = llguidance.LLTokenizer("byte")


def matcher(grammar):
    found = llguidance.LLMatcher(BYTES, grammar, log_level=0)
    assert not found.is_error(), found.get_error()
    return found


def accepts(grammar, text):
    found = matcher(grammar)
    return found.consume_tokens(BYTES.tokenize_str(text)) and found.is_accepting()


def babble(grammar, count):
    """Replies of a model that picks allowed bytes at random, with a taste for those that end or escape things."""
    start, rng = matcher(grammar), random.Random(0)
    for _ in range(count):
        walk, data = start.deep_copy(), bytearray()
        while not (walk.is_stopped() or (walk.is_accepting() and rng.random() < 0.5)):
            allowed = [byte for byte, bias in enumerate(walk.compute_logit_bias()[:255]) if bias]
            tempting = [byte for byte in allowed if byte in b'"\\\n}],ud8.']
            data.append(rng.choice(tempting if tempting and rng.random() < 0.4 else allowed))
            assert walk.consume_token(data[-1]), walk.get_error()
        yield data.decode()
