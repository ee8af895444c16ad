"""Run by PyAutoGUI's own Python: prints the seconds that each click and JPEG took."""

import io
import json
import sys
import time

sys.modules["mouseinfo"] = None  # a tool of its own, which exits where there is no Tk

import pyautogui  # noqa: E402
from PIL import ImageGrab  # noqa: E402

job, times = json.loads(sys.argv[1]), {}
for name, pause, capture in [
    ("PyAutoGUI, as installed", pyautogui.PAUSE, pyautogui.screenshot),
    ("PyAutoGUI, no pause", 0, pyautogui.screenshot),
    ("PyAutoGUI, no pause, Pillow's capture", 0, ImageGrab.grab),
]:
    pyautogui.PAUSE = pause
    for pixel in job["pixels"]:
        started = time.perf_counter()
        pyautogui.click(*pixel)
        capture().convert("RGB").save(io.BytesIO(), "JPEG", quality=85)
        times.setdefault(name, []).append(time.perf_counter() - started)
        time.sleep(job["rest"])
print(json.dumps(times))
