// Talking to the program: requests, the status line, drafts and tabs.
const POLL_MILLISECONDS = 200;
const CLOSED = "The workbench has stopped. Start it again with `react-agent workbench`, and open the address that it prints. Copy anything that you have typed since it stopped.";
const RESTARTED = "The workbench was started again. Open the new address that it printed.";

const watchers = {}; // By the name of a version in the status: what to do when it changes.
const versions = {};
const problems = { connection: null, action: null, task: null };
let currentTask = null;

async function api(name, body) {
  const options = body && { method: "POST", body: JSON.stringify(body), keepalive: name === "draft" && body.text?.length < 15_000 };
  const reply = await fetch(`/api/${name}`, options).catch(() => { throw new Error(CLOSED); });
  if (reply.status === 401) throw new Error(RESTARTED);
  if (!reply.ok) throw new Error(reply.status === 400 ? (await reply.json()).error : await reply.text());
  return reply.json();
}

function showProblem(kind, text) {
  problems[kind] = text;
  const shown = Object.values(problems).find(Boolean) ?? "";
  if (byId("problem").textContent !== shown) byId("problem").textContent = shown;
  byId("problem").hidden = !shown;
}

/** Make an event handler that shows its failure in the page. A double click or a second Enter counts once. */
function action(work) {
  let isWorking = false;
  return async (event) => {
    event?.preventDefault();
    if (event?.detail > 1 || (isWorking && event?.type !== "change")) return;
    isWorking = true;
    showProblem("action", null);
    try {
      await work(event);
    } catch (error) {
      showProblem("action", error.message);
    }
    isWorking = false;
  };
}

// Parts of the page are drawn again or hidden. The focus then moves to the control's successor, or
// else to the nearest part that held it.
const identityOf = (node) => JSON.stringify([node.closest("[id]")?.id, node.tagName, node.className, { ...node.dataset }, node.matches("summary") && node.textContent]);
const ancestorsOf = (node) => (node.parentElement ? [node.parentElement, ...ancestorsOf(node.parentElement)] : []);
let focused = null;
addEventListener("focusin", ({ target }) => (focused = { node: target, identity: identityOf(target), ancestors: ancestorsOf(target) }));
addEventListener("pointerdown", ({ target }) => focused?.node.contains(target) || (focused = null));

function keepFocus() {
  if (!focused || focused.node.checkVisibility()) return;
  if (![document.body, focused.node].includes(document.activeElement)) return;
  const namesakes = [...document.getElementsByTagName(focused.node.tagName)].filter((node) => identityOf(node) === focused.identity);
  const heir = [...namesakes, ...focused.ancestors].find((node) => node.checkVisibility());
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}
new MutationObserver(keepFocus).observe(document.body, { childList: true, subtree: true, attributeFilter: ["hidden"] });

// What is typed is kept by the program, so it outlives a reload, another tab and a restart.
const drafts = {
  saved: {},
  unsent: new Map(), // A value of null deletes a draft.
  revision: 0,
  fields: [],
  get(name) {
    return this.unsent.has(name) ? this.unsent.get(name) : (this.saved[name] ?? null);
  },
  set(name, text) {
    this.unsent.set(name, text);
    this.sending = this.sending.then(() => this.send()).catch((error) => showProblem("connection", error.message));
  },
  sending: Promise.resolve(),
  async send() {
    for (const [field, text] of [...this.unsent]) {
      await api("draft", { field, text });
      this.saved[field] = text;
      this.revision++;
      if (this.unsent.get(field) === text) this.unsent.delete(field);
    }
  },
  /** Tie an input to the draft that `name()` gives. With no draft it shows `original()`. */
  bind(input, name, original = () => "") {
    let isComposing = false;
    input.addEventListener("compositionstart", () => (isComposing = true));
    input.addEventListener("compositionend", () => (isComposing = false));
    input.addEventListener("input", () => this.set(name(), input.value === original() ? null : input.value));
    this.fields.push(() => {
      const text = this.get(name()) ?? original();
      if (!isComposing && input.value !== text.replaceAll("\r\n", "\n")) input.value = text;
    });
  },
  show() {
    this.fields.forEach((update) => update());
  },
};

const duration = (seconds) => (seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`);

function showTask(task) {
  currentTask = task;
  const time = task && (task.left ? `about ${duration(task.left)} left` : `${duration(task.elapsed)} so far`);
  const parts = task?.confirm ? ["Waiting for your answer"] : task && [task.label, task.total && `${task.done} of ${task.total}`, time];
  byId("status").textContent = parts ? parts.filter(Boolean).join(" · ") : "Ready";
  document.documentElement.style.scrollPaddingTop = `${document.querySelector("header").offsetHeight + 8}px`;
  byId("progress").hidden = byId("stop").hidden = !task;
  if (task?.done) byId("progress").value = task.done / task.total;
  else byId("progress").removeAttribute("value");
  showConsent(task?.confirm ?? null);
}

async function poll() {
  try {
    const revision = drafts.revision;
    const status = await api("status");
    if (revision === drafts.revision) drafts.saved = status.drafts;
    showTask(status.task);
    showProblem("task", status.error);
    byId("notice").textContent = status.notice ?? "";
    for (const [name, onChange] of Object.entries(watchers)) {
      if (versions[name] !== status[name]) await onChange();
      versions[name] = status[name];
    }
    drafts.show();
    showProblem("connection", null);
  } catch (error) {
    byId("status").textContent = "Not connected";
    showProblem("connection", error.message);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

function showTab() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : "false";
    byId(`tab-${link.hash.slice(1)}`).hidden = link !== current;
  }
}

byId("stop").onclick = action(() => api("stop", {}));
// Enter alone must stay free, because it also confirms a word in Japanese input.
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing && !event.repeat) event.target.form?.requestSubmit();
});
addEventListener("beforeunload", (event) => problems.connection && drafts.unsent.size && event.preventDefault());
addEventListener("hashchange", showTab);
addEventListener("DOMContentLoaded", poll);
history.replaceState(null, "", `/${location.hash}`); // The cookie has the token now.
showTab();
