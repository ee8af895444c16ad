// The list of what is visible: controls, text and images, in reading order.

const MAX_ELEMENTS = 400;
const SKIPPED = new Set(["head", "script", "style", "noscript", "template", "defs"]);
const SAMPLES = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.05, 0.1],
  [0.95, 0.9],
];

const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });
const area = (box) => (box.right - box.left) * (box.bottom - box.top);
const corners = (box) => [box.left, box.top, box.right, box.bottom];
const isFrame = (element) => element.localName === "iframe" || element.localName === "frame";
const within = (node, ancestor) => closest(node, (step) => step === ancestor) !== null;

function overlap(a, b) {
  const [left, right] = [Math.max(a.left, b.left), Math.min(a.right, b.right)];
  const [top, bottom] = [Math.max(a.top, b.top), Math.min(a.bottom, b.bottom)];
  return right - left > 1 && bottom - top > 1 ? { left, top, right, bottom } : null;
}

function union(a, b) {
  const [left, top] = [Math.min(a.left, b.left), Math.min(a.top, b.top)];
  return { left, top, right: Math.max(a.right, b.right), bottom: Math.max(a.bottom, b.bottom) };
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; element && (inner = shadowOf(element)?.elementFromPoint(x, y)) && inner !== element;) element = inner;
  return element;
}

function* samplePoints(box) {
  for (const [x, y] of SAMPLES) yield [box.left + (box.right - box.left) * x, box.top + (box.bottom - box.top) * y];
}

// Whether a click that hits `hit` counts as one on the entry.
function reaches(hit, { node, role }) {
  if (!hit) return false;
  if (hit === node) return true;
  const passive = role === "text" || role === "heading" || role === "image";
  // Text belongs to its block, whose positioned children can cover it.
  const floats = (step) => step === node || /absolute|fixed/.test(getComputedStyle(step).position);
  if (within(hit, node)) return !passive || closest(hit, floats) === node;
  if (hit.closest("label")?.control === node) return true;
  // Slotted text is hit as its host, and what ignores the pointer as whatever lies behind it.
  if (within(node, hit) && (matches(node, ":disabled") || shadowOf(hit))) return true;
  return passive && getComputedStyle(node).pointerEvents === "none";
}

function isUncovered(entry) {
  for (const point of samplePoints(entry.line ?? entry.box)) if (reaches(elementAt(...point), entry)) return true;
  return false;
}

function firstChildren(element) {
  const assigned = element.localName === "slot" ? element.assignedNodes({ flatten: true }) : [];
  return assigned.length ? assigned : (shadowOf(element) ?? element).childNodes;
}

// The visible part of the first line of something that may wrap.
function firstLine(rectangles, clip) {
  for (const rectangle of rectangles) {
    const line = overlap(rectangle, clip);
    if (line) return line;
  }
  return null;
}

function findEntries() {
  const entries = [];
  const screen = viewport();
  const range = document.createRange();
  let run = null; // the text entry that following inline text joins

  function addText(node, owner, scope) {
    if (!node.data.trim()) return run && (run.text += " ");
    range.selectNodeContents(node);
    const box = overlap(range.getBoundingClientRect(), scope.clip);
    if (!box) return;
    if (run) return Object.assign(run, { text: run.text + node.data, box: union(run.box, box) });
    const line = firstLine(range.getClientRects(), scope.clip);
    run = { node: owner, role: scope.heading ? "heading" : "text", text: node.data, box, line, firstText: node };
    entries.push(run);
  }

  // Only a fixed or absolute descendant can bring something back from outside the screen.
  function visitOutside(element, scope) {
    for (let child = (shadowOf(element) ?? element).firstElementChild; child; child = child.nextElementSibling) {
      visit(child, scope);
    }
  }

  function visit(element, outer) {
    const rectangle = element.getBoundingClientRect();
    const onScreen = rectangle.bottom > 0 && rectangle.top < screen.bottom && rectangle.right > 0;
    if (!onScreen && rectangle.height && element.parentElement) return visitOutside(element, outer);
    if (SKIPPED.has(element.localName) || entries.length > 3 * MAX_ELEMENTS) return;
    const style = getComputedStyle(element);
    const { display, position } = style;
    if (display === "none" || (display !== "contents" && !element.checkVisibility() && !matches(element, "option")))
      return;
    // Styled checkboxes, file fields and lists are often see-through inputs laid over a picture.
    if (style.opacity === "0" && !matches(element, "select, [type=checkbox], [type=radio], [type=file]")) return;

    const clip = position === "fixed" ? screen : position === "absolute" ? outer.positionedClip : outer.clip;
    const scope = {
      ...outer,
      clip,
      cursor: style.cursor,
      heading: outer.heading || /^h[1-6]$/.test(element.localName),
    };
    const box = clip && style.visibility === "visible" ? overlap(rectangle, clip) : null;
    const isRoot = element === document.documentElement || element === document.body;
    const clips = display !== "inline" && display !== "contents" && style.overflow !== "visible";
    if (clips && !isRoot) scope.clip = clip && overlap(rectangle, clip);
    if (position !== "static") scope.positionedClip = scope.clip;

    const entry = box && entryFor(element, style, outer);
    const breaksText = entry || element.localName === "br" || !(display === "inline" || display === "contents");
    if (breaksText) run = null;
    const start = entries.length;
    if (entry) {
      Object.assign(entry, { box, line: display === "inline" ? firstLine(element.getClientRects(), clip) : null });
      entries.push(entry);
      if (isFrame(element) || isDropDown(element) || element.localName === "textarea") return;
      if (entry.declared && entry.role !== "treeitem") scope.captioned = true;
    }
    if (element.localName === "label" && element.control) scope.captioned = true;
    const showsText = scope.clip && !scope.captioned && style.visibility === "visible";
    const folded = element.localName === "details" && !element.open;
    for (const child of firstChildren(element)) {
      if (child.nodeType === Node.ELEMENT_NODE) visit(child, scope);
      else if (child.nodeType === Node.TEXT_NODE && showsText && !folded) addText(child, element, scope);
    }
    if (breaksText) run = null;
    if (entry?.implied) resolveImplied(entries, start, style.cursor === "auto" ? 0.25 * area(screen) : Infinity);
  }

  const root = document.documentElement;
  if (root) visit(root, { clip: screen, positionedClip: screen, cursor: "auto" });
  return entries;
}

function entryFor(element, style, outer) {
  const declared = declaredRole(element);
  if (declared) return { node: element, role: declared, declared: true };
  if (isFrame(element)) return { node: element, role: "frame" };
  const control = element.localName === "label" && element.control;
  if (control) return isTiny(control) ? { node: element, role: declaredRole(control) || "clickable", control } : null;
  const scrolls = /auto|scroll/.test(style.overflow) && element.parentElement && element !== document.body;
  if (scrolls && hiddenSides(element).length) return { node: element, role: "scrollable" };
  const implied = impliedRole(element, style.cursor, outer.cursor);
  if (implied && (!outer.captioned || listening.has(element)))
    return { node: element, role: implied, implied: true, pointed: style.cursor === "pointer" };
  const pictures = element.localName === "img" || element.getAttribute("role") === "img";
  return pictures && !outer.captioned ? { node: element, role: "image" } : null;
}

// A label stands in for its control when the page hides the control itself.
function isTiny(element) {
  const { width, height, right } = element.getBoundingClientRect();
  return width <= 2 || height <= 2 || right <= 0 || getComputedStyle(element).visibility !== "visible";
}

// A handler may sit on a button-like thing, on a wrapper of a real control, or on a whole region that delegates.
function resolveImplied(entries, start, largest) {
  const inner = entries.slice(start + 1);
  const controls = inner.filter(({ role }) => !["text", "heading", "image"].includes(role));
  const delegates =
    controls.length === inner.length &&
    (inner.length === 1 || (entries[start].role === "clickable" && !entries[start].pointed));
  if (area(entries[start].box) > largest || delegates) {
    if (inner.length) entries.splice(start, 1);
  } else if (inner.length === 1) entries.pop();
  else if (inner.length) entries[start].wraps = true;
}

function describeEntry(entry, focused) {
  const { node, role, box, text, control } = entry;
  if (text) return { role, label: cut(tidy(text), MAX_TEXT), box: corners(box) };
  const subject = control ?? node;
  const region = role === "scrollable" || role === "frame";
  const states = statesOf(subject, focused);
  if (role === "scrollable" || matches(subject, "textarea, select")) {
    states.push(...hiddenSides(subject).map((side) => `more ${side}`));
  }
  let label = region ? declaredLabel(node) || node.title : labelOf(subject);
  if (!label && !region && !isFormField(subject)) {
    const words = hintsOf(subject)
      .split(" ")
      .filter((word) => !/^(state|default|focus|hover|active|corner|all)$/.test(word));
    label = words.slice(0, 5).join(" ").replace(/.+/, "($&)");
  }
  label = cut(label, entry.wraps ? 60 : MAX_LABEL);
  const details = { value: valueOf(subject), options: optionsOf(subject), tag: subject.localName };
  return { role, label, box: corners(box), states, ...details };
}

// The text around an element, which tells the same button in different rows apart.
function rowOf(element, texts = new Map()) {
  const text = (node) => texts.get(node) ?? texts.set(node, tidy(node.textContent.slice(0, 2000))).get(node);
  const own = text(element);
  return closest(element, (node) => text(node) !== own) ?? element;
}

function listEntries() {
  const focused = focusedElement();
  const texts = new Map();
  const visible = [];
  for (const entry of findEntries()) {
    if (visible.length <= MAX_ELEMENTS && isUncovered(entry)) visible.push(entry);
  }
  for (const entry of visible) {
    entry.description = describeEntry(entry, focused);
    entry.row = rowOf(entry.node, texts);
    entry.identity = [entry.role, entry.description.label, texts.get(entry.row).slice(0, 200)].join("\n");
  }
  // A link that only fills its tab or menu item is that item.
  const repeats = ({ node, role, description }, outer) =>
    role === "link" && outer?.declared && outer.description.label === description.label && within(node, outer.node);
  return visible.filter((entry, index) => !repeats(entry, visible[index - 1]));
}
