// The Ask tab: watch a run's steps arrive, go on from one with other descriptions, and compare runs.
let asked = { runs: [], descriptions: {} };
const traces = new Map(); // A stored run never changes, so it is fetched once.

const askDraft = (key = byId("ask-key").value) => JSON.stringify(["ask", key]);
const aboutRun = (run) => [run.is_waiting && run.reply ? "Replied" : (run.status ?? "Running"), run.model, run.prompt_set,
  run.edited.length && `edited: ${run.edited.join(", ")}`, new Date(run.id / 1e6).toLocaleString()].filter(Boolean).join(" · ");

function editedDescriptions() {
  const pairs = Object.keys(asked.descriptions).map((key) => [key, drafts.get(askDraft(key))]);
  return Object.fromEntries(pairs.filter(([key, text]) => text !== null && text !== asked.descriptions[key]));
}

function shownRuns() {
  const chosen = JSON.parse(drafts.get("shown runs") ?? "[]").map((id) => asked.runs.find((run) => run.id === id)).filter(Boolean);
  return chosen.length ? chosen : asked.runs.slice(0, 1);
}

async function showRuns(ids) {
  drafts.set("shown runs", JSON.stringify(ids));
  byId("preview").replaceChildren();
  await watchers.runs();
  // On a phone the runs stand one under the other, and the last is the one that was asked for.
  byId("runs").lastElementChild.querySelector("h2")?.scrollIntoView({ block: innerWidth < 900 ? "start" : "nearest" });
}

const begin = async (name, request, beside = []) => showRuns([...beside, await api(name, { ...request, descriptions: editedDescriptions() })]);

function replyForm(run) {
  const name = JSON.stringify(["reply", run.id]);
  const input = element("input", { id: `reply-${run.id}`, required: true, autocomplete: "off", value: drafts.get(name) ?? "" });
  input.oninput = () => drafts.set(name, input.value || null);
  const onsubmit = action(async () => {
    const id = await api("ask", { question: input.value, follows: run.id, descriptions: editedDescriptions() });
    drafts.set(name, null);
    input.value = "";
    await showRuns([id]);
  });
  return element("form", { className: "controls reply", onsubmit }, element("label", { className: "grow" }, "Reply, or ask a follow-up", input),
    element("button", {}, "Send"));
}

function headView(run, trace) {
  const remove = action(async () => confirm(`Delete the run of “${run.question}”?`) && api("delete-run", { run: run.id }));
  return element("section", { className: "head" },
    trace?.turns?.map(([question, answer]) => element("p", { className: "note" }, `${question} → ${answer}`)),
    element("h2", {}, run.question),
    element("p", { className: "note" }, aboutRun(run), trace && ` · ${trace.seconds.toFixed(1)} s · `,
      trace && element("a", { href: `/api/recording.json?run=${run.id}`, download: `run-${run.id}.json` }, "Download"),
      run.status && [" · ", element("button", { className: "link delete", onclick: remove }, "Delete")]),
    trace && outcomeView(trace),
    trace?.outage && element("p", { className: "caveat" }, "Check the key and the server with `react-agent doctor`. After changing a setting, start the workbench again."),
    run.reply && element("p", {}, element("button", { className: "link see-reply", onclick: action(() => showRuns([run.reply])) }, "See your reply")),
    !(run.is_waiting && run.reply) && (trace?.answer || trace?.writes.length > 0) && replyForm(run),
    Object.entries(trace?.edits ?? {}).map(([key, texts]) => differenceView(key, ...texts)));
}

function stepViews(run, trace) {
  const unanswered = trace?.next_prompt ? [{ prompt: trace.next_prompt, completion: "" }] : [];
  return [...(trace ?? run).steps ?? [], ...unanswered].map((step, place) => {
    const id = `prompt-${run.id}-${place + 1}`;
    const view = stepView(step, place + 1, byId(id)?.open);
    const onclick = action(() => begin("continue", { run: run.id, step: place + 1 }, [run.id]));
    view.firstChild.id = id;
    if (trace) view.append(element("button", { className: "small go-on", onclick }, step.label ? "Go on from here" : "Try this step again"));
    return view;
  });
}

const columns = new Map(); // A finished run is drawn once, so that typing in it is not disturbed.

function columnOf(run) {
  const trace = traces.get(run.id);
  const drawn = `${run.id} ${run.reply}`;
  const column = columns.get(drawn) ?? element("div", { id: `shown-${run.id}`, className: "run" }, headView(run, trace), stepViews(run, trace));
  if (trace) columns.set(drawn, column);
  return column;
}

function historyItem(run, shown) {
  const ids = shown.map((each) => each.id);
  const open = element("button", { className: "link", onclick: action(() => showRuns([run.id])) }, run.question);
  const beside = element("button", { className: "small", onclick: action(() => showRuns([ids[0], run.id])) }, "Compare");
  const notes = [aboutRun(run), run.answer].map((text) => text && element("div", { className: "note" }, text));
  return element("li", { id: `earlier-${run.id}`, ariaCurrent: `${ids.includes(run.id)}` }, element("div", {}, open, notes),
    !ids.includes(run.id) && beside);
}

watchers.runs = async () => {
  asked = await api("runs");
  const shown = shownRuns();
  for (const run of shown.filter((run) => run.model && run.status && !traces.has(run.id))) traces.set(run.id, await api(`run?run=${run.id}`));
  const hint = element("p", { className: "note" }, "Put a question, and its steps will appear here as they are written.");
  const [views, runs] = [shown.length ? shown.map(columnOf) : [hint], byId("runs")];
  runs.style.setProperty("--rows", Math.max(...views.map((view) => view.children.length), 1));
  views.forEach((view, index) => runs.children[index] === view || runs.insertBefore(view, runs.children[index] ?? null));
  [...runs.children].slice(views.length).forEach((stale) => stale.remove());
  byId("history").replaceChildren(...asked.runs.map((run) => historyItem(run, shown)));
  byId("history-title").hidden = !asked.runs.length;
  byId("ask-model").textContent = `${asked.model} · ${asked.prompt_set}`;
  drafts.show();
};

drafts.fields.push(() => {
  const edited = editedDescriptions();
  setOptions(byId("ask-key"), Object.keys(asked.descriptions).map((key) => [key, key in edited ? `${key} (edited)` : key]));
  byId("ask-edited").textContent = Object.keys(edited).length ? `Edited, and in force: ${Object.keys(edited).join(", ")}` : "";
});
drafts.bind(byId("ask-text"), () => "question");
drafts.bind(byId("ask-description"), askDraft, () => asked.descriptions[byId("ask-key").value] ?? "");

byId("ask-key").onchange = () => drafts.show();
byId("ask-revert").onclick = () => { drafts.set(askDraft(), null); drafts.show(); };
byId("ask-form").onsubmit = action(() => begin("ask", { question: byId("ask-text").value, follows: null }));
byId("ask-prompt").onclick = action(async () => {
  const prompt = await api("prompt", { question: byId("ask-text").value, descriptions: editedDescriptions() });
  byId("preview").replaceChildren(stepView({ prompt, completion: "" }, 1, true));
});
