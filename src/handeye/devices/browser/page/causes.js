// Tells the work that an action started from the work that was going on anyway.
//
// Each timer, request and message is a job. A callback runs "inside" its job, promise continuations included, and the
// jobs that it starts are that job's children. Only descendants of an action are waited for.

const TIMER_LIMIT = 1000; // longer timers are not waited for
const LOOP_LIMIT = 1000; // how long work that repeats itself may hold up a step
const FRAME_RATE_DELAY = 50; // repeats at least this quick are an animation or a scheduler; slower ones, polling
const MAX_LINEAGE = 100;

const now = performance.now.bind(performance);
const nativeTimeout = setTimeout.bind(window);
const nativeFrame = requestAnimationFrame.bind(window);
const nativeListen = EventTarget.prototype.addEventListener;
const nativePost = MessagePort.prototype.postMessage;
const nativeThen = Promise.prototype.then;
const listen = (target, type, listener) => nativeListen.call(target, type, listener, { capture: true, passive: true });

const BACKGROUND = { round: -1 };
const pending = new Set();
const ambient = new Set(); // work that starts by itself between actions, from sources that are not traced
let acting = true; // a document's loading counts as an action
let round = 0;
let roundStart = 0;
let lastNews = 0; // when work that was no repeat last ran
let untraced = new Map();
let inside = null;

const taskQueue = [];
const taskChannel = new MessageChannel();
taskChannel.port1.onmessage = () => taskQueue.shift()();
function nextTask(callback) {
  taskQueue.push(callback);
  nativePost.call(taskChannel.port2, 0);
}

function arm() {
  disarm();
  acting = true;
  roundStart = lastNews = now();
}

function disarm() {
  acting = false;
  round++;
  pending.clear();
  untraced = new Map();
}

const isCaused = () => acting && (!inside || inside.round === round);

// `delay` is when the job is due, if that is known; `patience` is how long it is waited for at most.
function begin(name, delay = 0, patience = Infinity) {
  if (!acting && !inside && ambient.size < 1000) ambient.add(name());
  if (!isCaused() || delay > TIMER_LIMIT) return BACKGROUND;
  const key = name();
  if (!inside && ambient.has(key)) return BACKGROUND;
  const time = now();
  const job = { round, lineage: inside?.lineage ?? untraced, until: time + patience };
  job.repeats = job.lineage.has(key) || (inside && job.lineage.size >= MAX_LINEAGE);
  if (job.repeats) {
    const end = LOOP_LIMIT + (delay > FRAME_RATE_DELAY ? (job.lineage.get(key) ?? 0) : lastNews);
    if (time + delay > end) return BACKGROUND;
    job.until = Math.min(job.until, end + FRAME_RATE_DELAY);
  } else {
    job.lineage = new Map(inside?.lineage).set(key, time);
    if (!inside) untraced.set(key, time);
  }
  pending.add(job);
  return job;
}

// Page code that runs from now to the end of this task belongs to `job`.
function enter(job) {
  pending.delete(job);
  if (job.round === round && !job.repeats) lastNews = now();
  if (inside === job) return;
  inside = job;
  nextTask(() => inside === job && (inside = null));
}

function jobsPending() {
  for (const job of pending) if (job.until < now()) pending.delete(job);
  return pending.size > 0;
}

// A proxy keeps the function's name and looks, which some pages check.
function wrap(owner, name, apply) {
  if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
}

function onConstruct(name, created) {
  window[name] = new Proxy(window[name], {
    construct(...args) {
      const instance = Reflect.construct(...args);
      created(instance);
      return instance;
    },
  });
}

// Promise resolvers and bound functions all read alike, so those are told apart by who scheduled them.
function callbackName(callback, delay) {
  const source = Function.prototype.toString.call(callback);
  return `${delay} ${source.endsWith("[native code] }") ? new Error().stack : source.slice(0, 300)}`;
}

function traceScheduler(start, cancels, jobs, { timed = false, repeating = false } = {}) {
  wrap(window, start, (native, self, [callback, ...rest]) => {
    if (typeof callback !== "function") return Reflect.apply(native, self, [callback, ...rest]);
    const delay = (timed && Number(rest[0])) || 0;
    let key;
    const schedule = () => begin(() => (key ??= callbackName(callback, delay)), delay);
    const first = schedule();
    function run(...args) {
      enter(jobs.get(id) ?? BACKGROUND);
      if (repeating) jobs.set(id, schedule());
      else jobs.delete(id);
      return Reflect.apply(callback, this, args);
    }
    const id = Reflect.apply(native, self, [run, ...rest]);
    jobs.set(id, first);
    return id;
  });
  wrap(window, cancels, (native, self, args) => {
    pending.delete(jobs.get(Number(args[0])));
    jobs.delete(Number(args[0]));
    return Reflect.apply(native, self, args);
  });
}

const timers = new Map();
traceScheduler("setTimeout", "clearTimeout", timers, { timed: true });
traceScheduler("setInterval", "clearInterval", timers, { timed: true, repeating: true });
traceScheduler("requestAnimationFrame", "cancelAnimationFrame", new Map());
traceScheduler("requestIdleCallback", "cancelIdleCallback", new Map());

// Long numbers are left out, so that a cache-busting poll is seen to repeat.
const requestName = (url, body) =>
  `${url?.url ?? url} ${typeof body === "string" ? body.slice(0, 300) : ""}`.replace(/\d{6,}/g, "");

function tracePromise(owner, method, name) {
  wrap(owner, method, (native, self, args) => {
    const promise = Reflect.apply(native, self, args);
    const job = begin(() => name(self, args));
    return nativeThen.call(
      promise,
      (value) => (enter(job), value),
      (error) => {
        enter(job);
        throw error;
      },
    );
  });
}

tracePromise(window, "fetch", (_, [url, options]) => requestName(url, options?.body));
tracePromise(ReadableStreamDefaultReader.prototype, "read", () => "stream");
for (const method of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
  tracePromise(Response.prototype, method, (response) => requestName(response.url, method));
}

const requests = new WeakMap();
onConstruct("XMLHttpRequest", (request) => {
  for (const type of ["readystatechange", "load", "error", "abort", "timeout", "loadend"]) {
    listen(request, type, () => request.readyState === 4 && enter(requests.get(request)?.job ?? BACKGROUND));
  }
});
wrap(XMLHttpRequest.prototype, "open", (native, request, args) => {
  pending.delete(requests.get(request)?.job);
  requests.set(request, { url: args[1] });
  return Reflect.apply(native, request, args);
});
wrap(XMLHttpRequest.prototype, "send", (native, request, args) => {
  const state = requests.get(request) ?? {};
  Reflect.apply(native, request, args);
  if (request.readyState !== 4) state.job = begin(() => requestName(state.url, args[0]));
});

// A message that arrives unasked is background work; the one that follows a send is taken as its answer.
const awaited = new WeakMap();
const expectAnswer = (receiver, job) => {
  const queue = awaited.get(receiver);
  if (queue?.push(job) > 100) queue.shift();
};
function traceReceiver(receiver, pick) {
  awaited.set(receiver, []);
  listen(receiver, "message", () => enter(pick(awaited.get(receiver)) ?? BACKGROUND));
}
function newestCaused(queue) {
  const jobs = queue.splice(0).filter((job) => job.round === round);
  for (const job of jobs) pending.delete(job);
  return jobs.pop();
}
for (const [name, send] of [["WebSocket", "send"], ["Worker", "postMessage"], ["EventSource"]]) {
  wrap(window[name].prototype, send, (native, self, args) => {
    expectAnswer(
      self,
      begin(() => name, 0, TIMER_LIMIT),
    );
    return Reflect.apply(native, self, args);
  });
  onConstruct(name, (receiver) => traceReceiver(receiver, newestCaused));
}

// React and others schedule their rendering through a message channel.
const otherPort = new WeakMap();
onConstruct("MessageChannel", ({ port1, port2 }) => {
  otherPort.set(port1, port2).set(port2, port1);
  for (const port of [port1, port2]) traceReceiver(port, (queue) => queue.shift());
});
wrap(MessagePort.prototype, "postMessage", (native, port, args) => {
  if (otherPort.has(port))
    expectAnswer(
      otherPort.get(port),
      begin(() => "port", 0, FRAME_RATE_DELAY),
    );
  return Reflect.apply(native, port, args);
});

const INPUT_EVENTS = "pointerdown pointerup pointermove mousedown mouseup click keydown keyup beforeinput wheel drop";
const enterAction = () => enter({ round, lineage: new Map() });
for (const type of INPUT_EVENTS.split(" ")) listen(window, type, (event) => event.isTrusted && enterAction());
for (const type of ["animationiteration", "timeupdate"]) listen(window, type, () => enter(BACKGROUND));
