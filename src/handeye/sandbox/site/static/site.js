// Reports what the visitor does, one event at a time, and brings the page up to date with each reply.

const HOLD_MS = 500;
const WAIT_MS = 2000;
const DRAG_PIXELS = 6;
const KEYS = { arrowleft: "left", arrowright: "right", arrowup: "up", arrowdown: "down", " ": "space" };
const FIELD = "[data-key]:is(input:not([type=range]), textarea)";

const screen = () => document.getElementById("screen");
const state = () => JSON.parse(document.body.dataset.state);
const partAt = (element) => element?.closest("#screen [data-key]");

// Talking to the server

let queue = Promise.resolve();
let pending = 0;
let field = null; // the one last used

function report(kind, details = {}) {
  const { clientWidth, clientHeight } = screen();
  const body = JSON.stringify({ kind, size: [clientWidth, clientHeight], selection: selection(), ...details });
  pending++;
  queue = queue.then(async () => {
    try {
      const reply = await fetch("/", { method: "POST", body }).finally(() => pending--);
      const text = await reply.text();
      if (!reply.ok) throw new Error(text);
      // An older page would undo what has been typed since.
      if (!pending) show(new DOMParser().parseFromString(text, "text/html"));
    } catch (error) {
      document.getElementById("notice").textContent = `That did not reach the sandbox: ${error.message}`;
    }
  });
}

// The server counts characters, and a browser UTF-16 units.
function selection() {
  if (!field?.isConnected) return null;
  const ends = [field.selectionStart, field.selectionEnd].map((at) => [...field.value.slice(0, at)].length);
  return [field.dataset.key, ...ends];
}

// Showing a reply

const scrolled = new Map(); // by key, so that a list is where it was left
let waiting;
let showing = false;

function show(page) {
  const { clipboard } = state();
  showing = true;
  document.title = page.title;
  update(document.body, page.body);
  settle();
  showing = false;
  if (state().clipboard && state().clipboard !== clipboard) navigator.clipboard.writeText(state().clipboard);
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.id ?? ""}`;

// Elements are kept where possible, and with them the focus, the caret and an input method's state.
function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.matches("[data-key]:is(input, textarea)")) {
    if (old.value !== fresh.value) {
      old.value = fresh.value;
      placeCaret(old);
    }
    return;
  }
  const spare = Map.groupBy(old.childNodes, identity);
  const pairs = [...fresh.childNodes].map((child) => [spare.get(identity(child))?.shift(), child]);
  for (const gone of [...spare.values()].flat()) gone.remove();
  pairs.forEach(([kept, child], place) => {
    if (old.childNodes[place] !== (kept ?? child)) old.insertBefore(kept ?? child, old.childNodes[place] ?? null);
    if (kept) update(kept, child);
  });
}

function placeCaret(input) {
  const ends = input.dataset.selection?.split(" ").map((at) => [...input.value].slice(0, at).join("").length);
  if (ends) input.setSelectionRange(Math.min(...ends), Math.max(...ends));
}

function settle() {
  for (const area of screen().querySelectorAll("[data-scrolls]")) {
    const place = scrolled.get(area.dataset.key) ?? [0, area.dataset.scrolls === "end" ? area.scrollHeight : 0];
    if (!area.scrollTop && !area.scrollLeft) area.scrollTo(...place);
  }
  const focused = [...screen().querySelectorAll("[data-selection]")].findLast((each) => !each.closest("[inert]"));
  if (focused && (focused !== field || document.activeElement === document.body)) {
    focused.focus();
    placeCaret(focused);
  } else if (!focused && document.activeElement === field) field.blur();
  field = focused ?? null;

  const { depth, path, waits } = state();
  while (entry < depth) history.pushState(++entry, "", path);
  history.replaceState(entry, "", path);
  clearTimeout(waiting);
  if (waits) waiting = setTimeout(report, WAIT_MS, "wait");
}

// The history has an entry for each screen and pop-up that Back can close.
let entry = history.state ?? 0;
addEventListener("popstate", ({ state: reached }) => {
  for (let left = entry - reached; left > 0; left--) report("back");
  entry = reached ?? 0;
  report("look");
});

// The pointer

let press = null; // while a button is down
let isUsed = false; // it was a drag or a long press, and so is no click

function place({ clientX, clientY }) {
  const { left, top } = screen().getBoundingClientRect();
  return [Math.round(clientX - left), Math.round(clientY - top)];
}

function hold(event) {
  clearTimeout(press?.timer);
  if (!isUsed) report("hold", { key: partAt(event.target).dataset.key, at: place(event) });
  isUsed = true;
}

addEventListener("pointerdown", (event) => {
  isUsed = false;
  if (event.button || !partAt(event.target)) return;
  const dragged = event.target.closest("[data-drags]");
  const timer = event.target.closest("[data-hold]") && setTimeout(hold, HOLD_MS, event);
  press = { from: place(event), dragged, timer, style: dragged?.style.cssText };
});

const travelled = (event) => place(event).map((at, axis) => at - press.from[axis]);

addEventListener("pointermove", (event) => {
  if (!press || Math.hypot(...travelled(event)) < DRAG_PIXELS) return;
  clearTimeout(press.timer);
  const [across, down] = travelled(event);
  if (press.dragged) Object.assign(press.dragged.style, { translate: `${across}px ${down}px`, pointerEvents: "none" });
});

function release(event) {
  if (!press) return;
  clearTimeout(press.timer);
  if (press.dragged?.style.translate) {
    const onto = partAt(document.elementFromPoint(event.clientX, event.clientY))?.dataset.key;
    press.dragged.style.cssText = press.style;
    if (event.type === "pointerup") report("drag", { key: press.dragged.dataset.key, text: onto, at: travelled(event) });
    isUsed = true;
  }
  press = null;
}
addEventListener("pointerup", release);
addEventListener("pointercancel", release);

addEventListener("contextmenu", (event) => {
  if (!event.target.closest("[data-hold]")) return;
  event.preventDefault();
  hold(event);
});

addEventListener("click", (event) => {
  const part = partAt(event.target);
  if (!part || part.matches("input, textarea")) return;
  event.preventDefault();
  if (isUsed && event.detail) return;
  const { left, bottom } = part.getBoundingClientRect();
  const at = place(event.detail ? event : { clientX: left, clientY: bottom });
  // The keyboard's click counts 0.
  const isDouble = event.detail ? event.detail === 2 && part.closest("[data-double]") : part.matches("[data-double]");
  report(isDouble ? "double" : "on", { key: part.dataset.key, at });
});

addEventListener("wheel", ({ target, deltaY }) => {
  const notch = target.closest(".wheel")?.querySelector(".away0");
  const next = deltaY > 0 ? notch?.nextElementSibling : notch?.previousElementSibling;
  if (next?.dataset.key && !pending) report("on", { key: next.dataset.key });
});

addEventListener("scroll", ({ target }) => scrolled.set(target.dataset?.key, [target.scrollLeft, target.scrollTop]), true);
addEventListener("resize", () => pending || report("look"));

// Fields and keys

addEventListener("focusin", ({ target }) => {
  if (showing || !target.matches?.(FIELD)) return;
  field = target;
  report("focus", { key: target.dataset.key });
});

addEventListener("input", ({ target }) => {
  if (target.matches(FIELD)) report("edit", { key: target.dataset.key, text: target.value.toWellFormed() });
});

addEventListener("change", ({ target }) => {
  if (target.type === "range") report("slide", { key: target.dataset.key, text: target.value });
});

addEventListener("keydown", (event) => {
  const { target, isComposing } = event;
  if (isComposing || target.closest("#panel")) return;
  const key = event.key.toLowerCase();
  const held = { ctrl: event.ctrlKey || event.metaKey, alt: event.altKey, shift: event.shiftKey };
  const chord = [...Object.keys(held).filter((name) => held[name]), KEYS[key] ?? key].join("+");
  const presses = chord === "enter" || chord === "space";
  if (presses && target.matches("a, button")) return;
  if (presses && target.matches("[tabindex]") && target.matches(":focus-visible")) target.click();
  else if (state().chords.includes(chord) || chord === "escape" || (chord === "enter" && target.matches("input"))) {
    report("key", { text: chord });
  } else return;
  event.preventDefault();
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  if (submitter.name === "restart") scrolled.clear();
  report(submitter.name, { text: form.elements.text?.value.toWellFormed() ?? submitter.value });
  form.reset();
});

settle();
report("look");
