// The Descriptions tab: edit a description or a question, and see the scores move.
let study = null;

const variantIndex = () => study.variants.findIndex((variant) => variant.name === byId("edit-variant").value);
const editedKey = () => byId("edit-key").value;
const originalText = () => study?.variants[variantIndex()].descriptions[editedKey()] ?? "";
const editDraft = () => JSON.stringify(["description", byId("edit-variant").value, editedKey()]);
const concerns = (row) => row.tools.some((tool) => `${editedKey()}/`.startsWith(`${tool}/`));
const signed = (share) => `${share >= 0 ? "+" : "−"}${Math.round(100 * Math.abs(share))}`;
const figureRow = (label, change) => element("tr", {}, element("th", {}, label),
  element("td", { className: change < 0 ? "loss" : "gain" }, change === null ? "…" : signed(change)));

function approximateTokens(text) {
  const ascii = text.replace(/[^\0-\x7f]/g, "").length;
  return Math.floor(ascii / 4) + [...text].length - ascii;
}

const results = resultsView({
  loadTrace: (key) => api(`trace?key=${encodeURIComponent(key)}`),
  leads: concerns,
  rowActions: (row) => element("button", { id: `correct-${study.rows.indexOf(row)}`, className: "link", onclick: () => correct(row) }, "Correct"),
});

/** Summarise how the chosen variant differs from the baseline: its own tool first, then the rest. */
function movesView(variant) {
  const scored = study.rows.filter((row) => meanScore(row.runs[variant]) !== null);
  const changeIn = (rows) => mean(rows.map((row) => changeOf(row, variant)));
  const [own, others] = [scored.filter(concerns), scored.filter((row) => !concerns(row))];
  const hurt = [...new Set(others.flatMap((row) => row.tools))]
    .map((tool) => [tool, changeIn(others.filter((row) => row.tools.includes(tool)))])
    .filter(([, change]) => change <= -NOTABLE_CHANGE);
  return [
    element("h3", {}, `Points against ${study.variants[0].name}`),
    element("table", {}, figureRow(`This tool's questions (${own.length} scored)`, changeIn(own)),
      figureRow(`The other questions (${others.length} scored)`, changeIn(others)),
      hurt.map(([tool, change]) => figureRow(`Of those, ${tool}`, change))),
    element("p", { className: "note" }, study.variants[variant].tuned && "A gain here is on questions that you were looking at."),
  ];
}

function showEditor() {
  const variant = variantIndex();
  setOptions(byId("edit-key"), Object.keys(study.variants[variant].descriptions).map((key) => [key, key]),
    remembered.key ?? document.querySelector("#tools [data-tool]")?.dataset.tool);
  if (!editedKey()) byId("edit-key").selectedIndex = 0;
  drafts.show();
  showTokens();
  byId("moves").replaceChildren(...(variant ? movesView(variant) : []));
  const sentences = study.sentences.filter((each) => each.key === editedKey() && each.whole === study.variants[variant].name);
  byId("worth").replaceChildren(...(sentences.length ? [element("h3", {}, "Points that each sentence is worth"),
    element("table", {}, sentences.map((each) => figureRow(each.sentence, each.own ?? each.overall)))] : []));
  byId("download").href = `/api/changes.json?variant=${encodeURIComponent(study.variants[variant].name)}`;
  byId("download").hidden = !variant;
}

function showTokens() {
  const [now, before] = [byId("edit-text").value, originalText()].map(approximateTokens);
  const change = now === before ? "" : ` (${now > before ? "+" : "−"}${Math.abs(now - before)})`;
  byId("edit-tokens").textContent = `About ${now} tokens${change}. Ctrl+Enter saves.`;
}

function choose(variant, key) {
  byId("edit-variant").value = variant;
  byId("edit-key").value = key;
  sessionStorage.setItem("editor", JSON.stringify({ variant, key }));
  showEditor();
  results.filter(variantIndex() ? { variant: `${variantIndex()}` } : {});
}

const remembered = JSON.parse(sessionStorage.getItem("editor") ?? "{}");

watchers.study = async () => {
  study = await api("study");
  if (byId("overview").rendered !== study.overview) {
    const wasOpen = [...byId("overview").querySelectorAll("details")].map((details) => details.open);
    // The program has escaped all outside text in this, with the report's own template.
    byId("overview").innerHTML = byId("overview").rendered = study.overview;
    byId("overview").querySelectorAll("details").forEach((details, index) => (details.open = wasOpen[index]));
  }
  const names = study.variants.filter((variant) => !variant.ablation).map((variant) => variant.name);
  setOptions(byId("edit-variant"), names.map((name) => [name, name]), names.includes(remembered.variant) ? remembered.variant : names[0]);
  const tools = ["none", ...study.variants[0].options.tools.split(",")];
  byId("tool-names").replaceChildren(...tools.map((tool) => new Option(tool)));
  byId("command").textContent = study.command;
  showEditor();
  results.show(study);
};
drafts.fields.push(() => (byId("score-rest").hidden = Boolean(currentTask) || !study?.unscored));

let correcting = null;
const expectedOf = (row) => (row.tools.length ? row.tools : row.texts).join(" | ");
const splitExpected = (text) => text.split(/[|｜]/).map((part) => part.trim()).filter(Boolean);
const correctionDraft = (part) => JSON.stringify(["correction", part, correcting?.question]);

function correct(row) {
  correcting = { ...row, index: study.rows.indexOf(row) };
  byId("question-problem").textContent = "";
  drafts.show();
  byId("question-dialog").showModal();
}

async function saveCorrection(question) {
  const expected = splitExpected(byId("question-expected").value);
  try {
    await api("question", { index: correcting.index, old: correcting.question, question, expected });
    for (const part of ["text", "expected"]) drafts.set(correctionDraft(part), null);
    byId("question-dialog").close();
  } catch (error) {
    byId("question-problem").textContent = error.message;
  }
}

drafts.bind(byId("edit-text"), editDraft, originalText);
drafts.bind(byId("new-text"), () => "new question");
drafts.bind(byId("new-expected"), () => "new expectation");
drafts.bind(byId("question-text"), () => correctionDraft("text"), () => correcting?.question ?? "");
drafts.bind(byId("question-expected"), () => correctionDraft("expected"), () => (correcting ? expectedOf(correcting) : ""));

byId("edit-text").addEventListener("input", showTokens);
byId("edit-variant").onchange = byId("edit-key").onchange = () => choose(byId("edit-variant").value, editedKey());
byId("overview").addEventListener("click", ({ target }) => {
  if (!(target.dataset.tool in study.variants[variantIndex()].descriptions)) return;
  byId("edit-key").value = target.dataset.tool;
  showEditor();
});
byId("editor").onsubmit = action(async () => {
  const [draft, key, text] = [editDraft(), editedKey(), byId("edit-text").value];
  if (text === originalText()) throw new Error("Change the text first.");
  byId("edit-save").disabled = true;
  const name = await api("edit", { variant: byId("edit-variant").value, key, text }).finally(() => (byId("edit-save").disabled = false));
  await watchers.study();
  if (drafts.get(draft) === text) drafts.set(draft, null);
  choose(name, key);
});
byId("edit-revert").onclick = () => { drafts.set(editDraft(), null); showEditor(); };
byId("edit-weigh").onclick = action(() => {
  if (byId("edit-text").value !== originalText()) throw new Error("Save or revert the edit first.");
  return api("sentences", { variant: byId("edit-variant").value, key: editedKey() });
});
byId("score-rest").onclick = action(() => api("score", {}));
byId("question-form").onsubmit = action(() => saveCorrection(byId("question-text").value));
byId("question-delete").onclick = action(() => saveCorrection(""));
byId("question-cancel").onclick = () => byId("question-dialog").close();
byId("new-question").onsubmit = action(async () => {
  await api("question", { index: null, old: null, question: byId("new-text").value, expected: splitExpected(byId("new-expected").value) });
  drafts.set("new question", null);
  drafts.show();
});
