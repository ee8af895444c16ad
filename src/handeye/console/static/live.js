// Shows a task as it runs, and passes on the person's answers.

import { finished, showHands } from "./hands.js";
import { complain, SETTLE_MS } from "./pages.js";
import { $, address, fill, make, tell, write } from "./task.js";

const said = JSON.parse($("live").dataset.said);
const title = document.title;
const QUESTIONS = {
  approval: ["The agent wants to", "To refuse, you may say what to do instead"],
  question: ["The agent asks", "Your answer"],
  take_over: ["The agent needs you to take over", ""],
};
let task = null;
let stream = null;

function show() {
  const { state, screen } = task;
  const [tone, name] = said.states[state];
  write("task", task.task);
  write("state", name);
  $("state").className = `flag ${tone}`;
  document.title = state === "asking" ? `● ${title}` : title;

  const focused = document.activeElement;
  const hasModel = !task.by_hand;
  $("pause").hidden = !(hasModel && state === "running");
  $("resume").hidden = !(hasModel && ["pausing", "paused", "by_hand"].includes(state));
  write("resume", $("resume").hidden ? "" : state === "by_hand" ? "Hand back" : "Resume");
  $("take-over").hidden = !(hasModel && ["running", "asking", "paused"].includes(state));
  $("stop").hidden = ["ending", "ended"].includes(state);

  if (screen) showScreen(screen);
  else if (state === "ended") write("no-frame", "It never had a screen.");
  showQuestion(task.question);
  write("step-count", task.steps ? String(task.steps) : "");
  fill("steps", task.last_steps, (steps) => steps.map(stepItem).reverse());
  if (state === "ended") showEnding();
  showHands(task);
  // Not to a button: a second press of Enter must not approve or stop anything.
  if (focused.closest("[hidden]") && document.activeElement === focused) $("main").focus({ preventScroll: true });
}

// One image at a time, so that a quick run does not keep cancelling the one that is on its way.
function showFrame() {
  const wanted = task.screen.frame;
  if (wanted && $("frame").complete && $("frame").getAttribute("src") !== wanted) $("frame").src = wanted;
}

function showScreen(screen) {
  $("frame").hidden = !screen.frame;
  showFrame();
  write("no-frame", screen.frame ? "" : "This device shows no picture.");
  write("device", screen.device);
  write("page-title", screen.title);
  write("location", screen.location);
  write("notices", screen.notices.join("\n"));
  $("dialog").hidden = !screen.dialog;
  write("dialog-text", screen.dialog ? `The page says: ${screen.dialog.text}` : "");
}

function showQuestion(question) {
  $("question").hidden = !question;
  if (!fill("choices", question, choices) || !question) return;
  const [heading, hint] = QUESTIONS[question.kind];
  write("asked", heading);
  write("question-text", question.text);
  write("grant", question.grant ? `A lasting approval covers ${question.grant}` : "");
  $("question-text").classList.toggle("code", question.kind === "approval");
  Object.assign($("reply"), { value: "", placeholder: hint, ariaLabel: hint, hidden: !hint });
  $("reply").required = question.kind === "question";
}

// The first is what Enter in the text field chooses, so it never approves.
function choices(question) {
  const lasting = question?.grant ? [["run", "Allow for this run"], ["task", "Always for this task"]] : [];
  const offered = {
    approval: [["no", "Refuse"], ["once", "Approve", "primary"], ...lasting],
    question: [["no", "Answer", "primary"]],
    take_over: [["no", "Refuse"], ["take-over", "Take over here", "primary"], ["once", "I have done it on the device"]],
  };
  return (offered[question?.kind] ?? []).map(([value, label, className = ""]) => {
    const button = make("button", { value, className, disabled: true }, label);
    setTimeout(() => (button.disabled = false), SETTLE_MS);
    return button;
  });
}

function stepItem(step) {
  const lines = step.actions.flatMap(({ action, status, output }) => {
    // A person's step is named after its one action.
    const what = [step.by_person ? "" : action, status === "ok" ? "" : said.statuses[status]].filter(Boolean).join(": ");
    const parts = [[`said ${status}`, what], ["output text", output]];
    return parts.filter(([, text]) => text).map(([className, text]) => make("p", { className }, text));
  });
  const number = make("span", { className: `number ${step.by_person ? "by-person" : ""}` }, String(step.number));
  return make("li", {}, number, make("div", {}, make("p", {}, (step.by_person ? "You: " : "") + step.conclusion), ...lines));
}

function showEnding() {
  const checked = said.verdicts[task.verdict?.status];
  const [tone, name] = said.outcomes[task.outcome] ?? ["bad", "Not started"];
  const flags = [[checked ? "none" : tone, name], ...(task.outcome ? [checked ?? ["none", "Not checked"]] : [])];
  fill("flags", flags, () => flags.map(([tone, name]) => make("span", { className: `flag ${tone}` }, name)));
  write("message", [...new Set([task.message, task.verdict?.reason, task.error])].filter(Boolean).join("\n"));
  write("answer", task.answer === null ? "" : typeof task.answer === "string" ? task.answer : JSON.stringify(task.answer, null, 2));
  $("report").hidden = !task.path || "records" in $("live").dataset;
  $("report").href = `/runs/${task.path?.split(/[\\/]/).pop()}/`;
  $("ending").hidden = false;
}

// A browser has only six connections for all of a site's tabs, so a hidden tab gives its own up.
function listen() {
  stream?.close();
  if (task?.state === "ended" || (document.hidden && task)) return;
  stream = new EventSource(`${address}/events`);
  stream.onopen = () => complain("");
  stream.onerror = () => complain("The connection to the console is lost. What you see may be out of date.");
  stream.onmessage = (event) => {
    task = JSON.parse(event.data);
    show();
    if (task.state === "ended") stream.close();
  };
}

for (const what of ["pause", "take-over", "stop"]) $(what).addEventListener("click", () => tell(what));
$("resume").addEventListener("click", () => finished().then(() => tell("resume")));
$("frame").addEventListener("load", showFrame);
$("question").addEventListener("submit", (event) => {
  event.preventDefault();
  const allow = event.submitter.value;
  if (allow === "take-over") tell("take-over");
  else tell("reply", { question: task.question.id, allow, text: $("reply").value });
});
document.addEventListener("visibilitychange", listen);
listen();
