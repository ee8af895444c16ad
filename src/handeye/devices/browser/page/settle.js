// Whether the effects of an action are over: its jobs, the document's loading, animations and scrolling.

const ANIMATION_LIMIT = 3000; // longer animations are progress bars, not transitions
const LOAD_LIMIT = 3000; // how long images and frames may hold up a document that is already parsed
const HANDOVER = 150; // until the browser itself reports a navigation or closing that the page has asked for
const POLL = 8;

const touched = new WeakMap(); // node -> when it last changed, and whether the action did it
const changedNodes = new Set();
const flashes = new Map(); // text that was shown while settling -> its node and for how long
let changes = 0;

function touch(node) {
  const caused = isCaused();
  touched.set(node, { caused, at: now() });
  if (!caused) return;
  changes++;
  if (changedNodes.size < 50) changedNodes.add(node);
}

const mutations = new MutationObserver((records) => {
  for (const record of records) {
    if (record.type !== "childList") touch(record.target);
    else if (record.addedNodes.length) record.addedNodes.forEach(touch);
    else if (isCaused()) changes++;
  }
});
const watch = (root) =>
  mutations.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });

const shadowRoots = new WeakMap(); // closed ones too
const knownRoots = new Set();
function rememberRoot(root) {
  shadowRoots.set(root.host, root);
  knownRoots.add(new WeakRef(root));
  watch(root);
  return root;
}
const shadowOf = (element) => shadowRoots.get(element) ?? (element.shadowRoot && rememberRoot(element.shadowRoot));
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
wrap(Element.prototype, "attachShadow", (...call) => rememberRoot(Reflect.apply(...call)));
wrap(Element.prototype, "animate", (native, element, args) => (touch(element), Reflect.apply(native, element, args)));

function* animations() {
  yield* document.getAnimations();
  for (const reference of knownRoots) {
    const root = reference.deref();
    if (!root) knownRoots.delete(reference);
    else yield* root.getAnimations();
  }
}

// An animation is the action's unless it is older, or follows straight on a change made by background work.
const animationRounds = new WeakMap();
function isCausedAnimation(animation) {
  if (!animationRounds.has(animation)) {
    const started = now() - animation.currentTime;
    let last = { caused: true, at: started - 100 };
    for (let node = animation.effect.target; node; node = parentOf(node)) {
      if (touched.get(node)?.at > last.at) last = touched.get(node);
    }
    animationRounds.set(animation, last.caused && started >= roundStart - FRAME_RATE_DELAY ? round : -1);
  }
  return animationRounds.get(animation) === round;
}

function animating() {
  for (const animation of animations()) {
    const running = animation.playState === "running" && animation.timeline === document.timeline;
    if (running && animation.effect?.getComputedTiming().endTime <= ANIMATION_LIMIT && isCausedAnimation(animation)) {
      return true;
    }
  }
  return false;
}

const restless = new WeakSet(); // areas that scroll by themselves
let busyUntil = 0;
let scrollingUntil = 0;
listen(window, "scroll", ({ target }) => {
  if (!acting) return restless.add(target);
  if (restless.has(target) || now() > lastNews + LOOP_LIMIT) return;
  enterAction();
  scrollingUntil = now() + 100;
  changes++;
});
listen(window, "scrollend", () => (scrollingUntil = 0));
listen(window, "wheel", (event) => event.composedPath().forEach((node) => restless.delete(node)));
wrap(window, "close", (...call) => ((busyUntil = now() + HANDOVER), Reflect.apply(...call)));
if (window.navigation) {
  listen(navigation, "navigate", (event) => event.destination.sameDocument || (busyUntil = now() + HANDOVER));
}
for (const type of ["transitionend", "animationend"]) {
  listen(window, type, ({ target }) => touched.get(target)?.caused === false && enter(BACKGROUND));
}

let documentId, parsedAt;
// Called once per document: a pop-up or frame keeps its window when it leaves its first, blank one.
function adoptDocument() {
  documentId = crypto.getRandomValues(new Uint32Array(2)).join("-");
  parsedAt = document.readyState === "loading" ? Infinity : now();
  listen(document, "DOMContentLoaded", () => (parsedAt = now()));
  watch(document);
  arm();
}
const loading = () => document.readyState !== "complete" && now() < parsedAt + LOAD_LIMIT;

const busy = () => acting && (loading() || jobsPending() || now() < Math.max(busyUntil, scrollingUntil) || animating());

function shownText(node) {
  const element = node.nodeType === Node.TEXT_NODE ? node.parentElement : node;
  if (!element?.isConnected || !element.checkVisibility?.({ opacityProperty: true, visibilityProperty: true }))
    return "";
  return element.childElementCount > 10 || element.textContent.length > 300 ? "" : tidy(element.innerText);
}

function noteFlashes() {
  for (const node of changedNodes) {
    const text = shownText(node);
    if (!text) continue;
    if (!flashes.has(text) && flashes.size < 200) flashes.set(text, { node, from: now() });
    if (flashes.has(text)) flashes.get(text).to = now();
  }
}

// Text that stayed long enough to be meant for reading, and is gone again.
function takeFlashes() {
  const gone = [...flashes].filter(([text, { node, from, to }]) => to - from > 80 && !shownText(node).includes(text));
  flashes.clear();
  changedNodes.clear();
  return gone.map(([text]) => text);
}

// In a frame that may not run scripts, no timer or message would ever wake us.
const inert = matchMedia("(scripting: none)").matches;

async function quiet(milliseconds) {
  if (inert) return true;
  const deadline = now() + milliseconds;
  await new Promise(nextTask);
  while (busy()) {
    if (now() >= deadline) return false;
    noteFlashes();
    await new Promise((resolve) => nativeTimeout(resolve, POLL));
  }
  return true;
}

// Hidden and throttled frames get no animation frames, hence the timer.
async function drawn() {
  if (inert) return;
  await new Promise((resolve) => (nativeFrame(resolve), nativeTimeout(resolve, 100)));
  await new Promise(nextTask);
}
