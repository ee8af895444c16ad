// What an element is and what it is called.

const MAX_LABEL = 150;
const MAX_TEXT = 1000;
const MAX_OPTIONS = 50;

const ARIA_CONTROLS = new Set(
  `button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox
  combobox slider spinbutton`.split(/\s+/),
);
const TAG_ROLES = { button: "button", summary: "button", textarea: "textbox", option: "option", canvas: "canvas" };
const INPUT_ROLES = {
  ...{ button: "button", submit: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "radio" },
  ...{ range: "slider", number: "spinbutton", search: "searchbox", file: "file", password: "password" },
};
// Inputs that take a whole value, since their pickers open outside the page.
const VALUE_FORMATS = {
  ...{ date: "YYYY-MM-DD", time: "HH:MM", month: "YYYY-MM", week: "YYYY-Www" },
  ...{ "datetime-local": "YYYY-MM-DDTHH:MM", color: "#rrggbb", range: "a number" },
};
const FIELD_ROLES = new Set(["textbox", "searchbox", "spinbutton", "password", "combobox"]);
const POINTER_EVENTS = new Set([
  "click",
  "dblclick",
  "mousedown",
  "mouseup",
  "pointerdown",
  "pointerup",
  "contextmenu",
]);

const listening = new WeakSet();
wrap(EventTarget.prototype, "addEventListener", (native, target, args) => {
  if (POINTER_EVENTS.has(args[0]) && target instanceof Element) listening.add(target);
  return Reflect.apply(native, target, args);
});

// On a form, a field named "matches" would hide the method.
const matches = (node, selector) => node instanceof Element && Element.prototype.matches.call(node, selector);
const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const cut = (text, limit) => (text.length > limit ? `${text.slice(0, limit)}…` : text).toWellFormed();
const textOf = (element) => tidy(element.innerText ?? element.textContent);
const isFormField = (element) => matches(element, "input, textarea, select");
const isDropDown = (element) => element.localName === "select" && !element.multiple && element.size <= 1;

function closest(node, test) {
  while (node && !test(node)) node = parentOf(node);
  return node;
}

// The role that an element declares, if it is a control.
function declaredRole(element) {
  const tag = element.localName;
  if (tag === "select") return isDropDown(element) ? "select" : "listbox";
  const aria = element.getAttribute("role");
  if (tag === "input" && element.type === "password") return "password";
  if (ARIA_CONTROLS.has(aria)) return aria;
  if (tag === "input") return INPUT_ROLES[element.type] ?? "textbox";
  if (tag === "a" && element.hasAttribute("href")) return "link";
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textbox";
  return Object.hasOwn(TAG_ROLES, tag) ? TAG_ROLES[tag] : "";
}

// The role that an element's cursor or handlers suggest.
function impliedRole(element, cursor, parentCursor) {
  if (element === document.body || element === document.documentElement) return "";
  const ownCursor = cursor === parentCursor ? "" : cursor;
  const isHandle = /(^|[\s-])(draggable|(sortable|slider|drag)-handle)(\s|$)/.test(element.getAttribute("class"));
  if (isHandle || element.getAttribute("draggable") === "true" || /move|grab|resize/.test(ownCursor))
    return "draggable";
  const handled = listening.has(element) || element.onclick || element.onmousedown;
  return handled || ownCursor === "pointer" || element.getAttribute("tabindex") === "0" ? "clickable" : "";
}

function roleOf(element) {
  const parent = parentOf(element);
  const cursors = [element, parent].map((node) => node && getComputedStyle(node).cursor);
  return declaredRole(element) || impliedRole(element, ...cursors);
}

function isEditable(element) {
  if (element.isContentEditable) return true;
  return (
    matches(element, "input, textarea") && FIELD_ROLES.has(declaredRole(element)) && matches(element, ":read-write")
  );
}

function ownLabelText(label) {
  const parts = [...label.childNodes].filter((node) => !matches(node, "select, textarea, script, style"));
  return tidy(parts.map((node) => (node.nodeType === Node.COMMENT_NODE ? "" : node.textContent)).join(""));
}

// Many forms put a field's name beside it without linking the two.
function neighbourText(element) {
  const side = matches(element, "[type=checkbox], [type=radio]") ? "nextSibling" : "previousSibling";
  for (let node = element, depth = 0; node && depth < 2; node = node.parentElement, depth++) {
    for (let other = node[side]; other; other = other[side]) {
      const FIELDS = "input, textarea, select, button, script, style";
      if (matches(other, FIELDS) || other.querySelector?.(FIELDS)) return "";
      const text = other.nodeType === Node.COMMENT_NODE ? "" : textOf(other);
      if (text) return text.length <= 40 ? text : "";
    }
  }
  return "";
}

function declaredLabel(element) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const linked = ids.map((id) => element.getRootNode().getElementById?.(id)?.textContent ?? "");
  return tidy(linked.join(" ")) || tidy(element.getAttribute("aria-label"));
}

// `innerText` skips what a slot shows, which is how web components hold their captions.
function captionOf(element) {
  const slotted = () => [...element.querySelectorAll("slot")].flatMap((slot) => slot.assignedNodes({ flatten: true }));
  return textOf(element) || tidy(slotted().map(textOf).join(" "));
}

function labelOf(element) {
  const attribute = (name) => tidy(element.getAttribute(name));
  const declared = declaredLabel(element);
  if (matches(element, "input:is([type=submit], [type=button], [type=reset], [type=image])")) {
    return tidy(element.value) || declared || attribute("alt") || element.type;
  }
  if (isFormField(element) || element.isContentEditable) {
    const linked = tidy([...(element.labels ?? [])].map(ownLabelText).join(" "));
    const hinted = attribute("placeholder") || attribute("data-placeholder") || attribute("title");
    return declared || linked || hinted || neighbourText(element) || attribute("name");
  }
  const caption = captionOf(element);
  if (caption && declared && !declared.includes(caption)) return `${caption} (${declared})`;
  const icon = () => element.querySelector("[alt], [aria-label], [title], title");
  const iconName = (node) => node && (node.alt || node.ariaLabel || node.getAttribute("title") || node.textContent);
  return declared || caption || attribute("alt") || attribute("title") || tidy(iconName(icon()));
}

// The words in an element's ids, classes and file names: often all there is to tell one icon from another.
function hintsOf(element) {
  const names = [element, ...[...element.querySelectorAll("i, svg, use, img, span")].slice(0, 4)].flatMap((node) => [
    ...["id", "class", "name", "data-icon", "data-testid", "data-action"].map((name) => node.getAttribute(name)),
    ...["href", "xlink:href", "src", "formaction"].map((name) =>
      node
        .getAttribute(name)
        ?.replace(/^data:.*/s, "")
        .slice(-60),
    ),
  ]);
  const words =
    names
      .join(" ")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/\p{L}{3,}/gu) ?? [];
  return cut([...new Set(words)].join(" "), MAX_LABEL);
}

const masked = new WeakSet();
function valueOf(element) {
  let value = element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? "";
  if (element.localName === "select") value = [...element.selectedOptions].map((option) => option.label).join(", ");
  else if (element.type === "file") value = [...element.files].map((file) => file.name).join(", ");
  else if (element.isContentEditable) value = element.innerText.trim();
  else if (isFormField(element) && !/button|checkbox|radio/.test(declaredRole(element))) value = element.value;
  return value && (element.type === "password" || masked.has(element)) ? "••••••••" : cut(value, MAX_TEXT);
}

function focusedElement() {
  let element = document.activeElement;
  while (element && shadowOf(element)?.activeElement) element = shadowOf(element).activeElement;
  return element;
}

function hiddenSides(element) {
  const { scrollTop, scrollLeft, scrollHeight, scrollWidth, clientHeight, clientWidth } = element;
  const room = {
    above: scrollTop,
    below: scrollHeight - clientHeight - scrollTop,
    left: scrollLeft,
    right: scrollWidth - clientWidth - Math.abs(scrollLeft),
  };
  return Object.keys(room).filter((side) => room[side] > 2);
}

function statesOf(element, focused) {
  const aria = (name) => element.getAttribute(`aria-${name}`);
  const checkable = matches(element, "input:is([type=checkbox], [type=radio])");
  const format = element.localName === "input" && VALUE_FORMATS[element.type];
  const states = {
    focused: element === focused,
    checked: checkable ? element.checked : aria("checked") === "true",
    unchecked: checkable ? !element.checked : aria("checked") === "false",
    selected: (element.localName === "option" && element.selected) || aria("selected") === "true",
    pressed: aria("pressed") === "true",
    expanded: aria("expanded") === "true" || matches(element, "details[open] > summary"),
    collapsed: aria("expanded") === "false" || matches(element, "details:not([open]) > summary"),
    disabled: matches(element, ":disabled") || aria("disabled") === "true",
    readonly: isFormField(element) && element.readOnly,
    invalid: matches(element, ":user-invalid") || aria("invalid") === "true",
    multiline: element.localName === "textarea" || element.isContentEditable,
    [`format ${format}`]: format,
  };
  return Object.keys(states).filter((name) => states[name]);
}

function optionsOf(element) {
  const source = isDropDown(element) ? element : element.localName === "input" && element.list;
  const labels = [...(source?.options ?? [])].map((option) => cut(tidy(option.label || option.value), MAX_LABEL));
  return labels.length > MAX_OPTIONS
    ? [...labels.slice(0, MAX_OPTIONS), `… ${labels.length - MAX_OPTIONS} more`]
    : labels;
}
