// The Ask tab: watch a run's steps arrive, and go on from one with other descriptions.
let asked = { runs: [], descriptions: {} };

const askDraft = (key = byId("ask-key").value) => JSON.stringify(["ask", key]);

function editedDescriptions() {
  const pairs = Object.keys(asked.descriptions).map((key) => [key, drafts.get(askDraft(key))]);
  return Object.fromEntries(pairs.filter(([, text]) => text !== null));
}

function runView(run, index) {
  const isFinished = Boolean(run.status);
  const steps = run.steps.map((step, place) => {
    const onclick = action(() => api("continue", { run: index, step: place + 1, descriptions: editedDescriptions() }));
    const view = stepView(step, place + 1, byId(`prompt-${index}-${place}`)?.open);
    view.firstChild.id = `prompt-${index}-${place}`;
    if (isFinished) view.append(element("button", { className: "small", onclick }, "Go on from here"));
    return view;
  });
  const edits = Object.entries(run.edited ?? {}).filter(([key, text]) => text !== asked.descriptions[key]);
  return element("section", {},
    element("h2", {}, run.question),
    element("p", { className: "note" }, isFinished ? `${run.status}, ${run.seconds.toFixed(1)} s` : "Running"),
    edits.map(([key, text]) => differenceView(key, asked.descriptions[key] ?? "", text)),
    steps,
    isFinished && outcomeView(run),
    run.outage && element("p", { className: "caveat" }, `${run.outage} Check the key and the server with \`react-agent doctor\`. After changing a setting, start the workbench again.`));
}

watchers.runs = async () => {
  asked = await api("runs");
  byId("ask-model").textContent = asked.model;
  setOptions(byId("ask-key"), Object.keys(asked.descriptions).map((key) => [key, key]));
  const hint = element("p", { className: "note" }, "Put a question, and its steps will appear here as they are written.");
  byId("runs").replaceChildren(...(asked.runs.length ? asked.runs.map(runView) : [hint]));
};

drafts.bind(byId("ask-text"), () => "question");
drafts.bind(byId("ask-description"), askDraft, () => asked.descriptions[byId("ask-key").value] ?? "");

const askRequest = () => ({ question: byId("ask-text").value, descriptions: editedDescriptions() });
byId("ask-key").onchange = () => drafts.show();
byId("ask-revert").onclick = () => { drafts.set(askDraft(), null); drafts.show(); };
byId("ask-form").onsubmit = action(async () => {
  await api("ask", askRequest());
  byId("preview").replaceChildren();
});
byId("ask-prompt").onclick = action(async () => {
  byId("preview").replaceChildren(stepView({ prompt: await api("prompt", askRequest()), completion: "" }, 1, true));
});
