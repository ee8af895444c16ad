// Conveniences only: the report reads whole without this script.
const root = document.documentElement;
let current = null;

function select(step) {
  document.querySelector(".timeline .current")?.classList.remove("current");
  document.querySelector(`.timeline [href="#${step?.id}"]`)?.classList.add("current");
  const position = document.querySelector(".position");
  const number = step?.id.split("-")[1];
  if (position) position.textContent = number ? `${number} / ${position.dataset.steps}` : "";
  current = step;
}

function go(step) {
  if (!step) return;
  step.scrollIntoView();
  step.focus({ preventScroll: true });
  select(step);
}

function move(direction, selector) {
  const steps = [...document.querySelectorAll(".step")];
  const index = steps.indexOf(current);
  const ahead = direction > 0 ? steps.slice(index + 1) : steps.slice(0, Math.max(index, 0)).reverse();
  go(ahead.find((step) => step.matches(selector)));
}

function zoom(step) {
  step?.classList.toggle("zoomed");
  go(step);
}

const KEYS = {
  j: () => move(1, ".step"),
  k: () => move(-1, ".step"),
  n: () => move(1, ".flagged"),
  p: () => move(-1, ".flagged"),
  z: () => zoom(current),
  m: () => root.classList.toggle("unmarked"),
};

addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey || event.altKey)) KEYS[event.key]?.();
});

addEventListener("click", (event) => zoom(event.target.closest(".frame")?.closest(".step")));

addEventListener("focusin", (event) => select(event.target.closest(".step") ?? current));

// The current step is the one under the timeline, except on the last screenful, which cannot scroll that far.
addEventListener("scroll", () => {
  const atBottom = scrollY + innerHeight >= root.scrollHeight - 1;
  if (atBottom && current?.getBoundingClientRect().top >= 0) return;
  const under = document.elementFromPoint(innerWidth / 2, 100);
  if (!under?.matches("main")) select(under?.closest(".step") ?? null);
});

// Pointing at an action singles out its mark.
addEventListener("mouseover", (event) => {
  for (const mark of document.querySelectorAll(".faded")) mark.classList.remove("faded");
  const action = event.target.closest(".action");
  for (const mark of action?.closest(".step").querySelectorAll(".frame [data-action]") ?? []) {
    mark.classList.toggle("faded", mark.dataset.action !== action.dataset.action);
  }
});

root.classList.add("scripted");
