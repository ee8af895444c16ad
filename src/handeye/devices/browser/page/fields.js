// What real input cannot do to a field, because the browser's own pickers lie outside the page.

const nativeSetValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set;

function announceChange(element) {
  enterAction();
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

function listAt(point) {
  const hit = elementAt(...point);
  const list = hit?.closest("select") ?? hit?.closest("label")?.control;
  return list?.localName === "select" ? list : null;
}

// Returns what is wrong, if anything.
function choose(point, wanted) {
  const list = listAt(point);
  if (!list) return "That is not a native list. Click it, then click the option.";
  const options = [...list.options];
  const plain = (text) => tidy(text).toLowerCase();
  const tests = [
    (option) => tidy(option.label) === tidy(wanted),
    (option) => plain(option.label) === plain(wanted),
    (option) => option.value === wanted,
  ];
  const option = tests.map((test) => options.find(test)).find(Boolean);
  if (!option) {
    const similar = options.filter((other) => plain(other.label).includes(plain(wanted).slice(0, 3)));
    const offered = (options.length > MAX_OPTIONS && similar.length ? similar : options).slice(0, MAX_OPTIONS);
    return `There is no such option. Options include: ${offered.map((other) => `"${tidy(other.label)}"`).join(", ")}.`;
  }
  if (list.disabled || option.matches(":disabled")) return "That option is disabled.";
  list.focus();
  option.selected = true;
  announceChange(list);
  return "";
}

function focusAt(point) {
  const hit = elementAt(...point);
  (hit?.closest("label")?.control ?? hit)?.focus();
}

function setValue(text) {
  const field = focusedElement();
  const before = field.value;
  nativeSetValue.call(field, text);
  const rejected = { color: field.value !== text.toLowerCase(), range: Number(field.value) !== Number(text) };
  if (rejected[field.type] ?? (text && !field.value)) {
    nativeSetValue.call(field, before);
    const limits =
      field.type === "range" ? ` from ${field.min || 0} to ${field.max || 100}, in steps of ${field.step || 1}` : "";
    return `This field takes ${VALUE_FORMATS[field.type]}${limits}.`;
  }
  announceChange(field);
  return "";
}

function placeCaret(selectAll) {
  const field = focusedElement();
  if (isFormField(field)) field.select();
  else getSelection().selectAllChildren(field);
  if (!selectAll) getSelection().modify("move", "forward", "documentboundary");
}

// While a secret is typed, every field that it reaches is masked: a code may spread over one box per digit.
let masking = false;
listen(window, "beforeinput", () => {
  if (!masking) return;
  const field = focusedElement();
  masked.add(field);
  field.style.setProperty("-webkit-text-security", "disc", "important");
});
