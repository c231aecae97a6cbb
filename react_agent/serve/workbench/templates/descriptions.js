// The Descriptions tab: edit a description, and see the scores move.
let study = null;

const variantIndex = () => Math.max(0, study.variants.findIndex((variant) => variant.name === byId("edit-variant").value));
const editedKey = () => byId("edit-key").value;
const originalText = () => study?.variants[variantIndex()].descriptions[editedKey()] ?? "";
const editDraft = (variant = byId("edit-variant").value, key = editedKey()) => JSON.stringify(["description", variant, key]);
const isOf = (key, tools) => tools.some((tool) => `${key}/`.startsWith(`${tool}/`));
const concerns = (row) => isOf(editedKey(), row.tools);
const editedIn = (variant) => Object.keys(variant.descriptions).filter((key) => variant.descriptions[key] !== study.variants[0].descriptions[key]);
const unsavedIn = (variant) => Object.keys(variant.descriptions).filter((key) => drafts.get(editDraft(variant.name, key)) !== null);
const marked = (name, marks) => (marks.some(Boolean) ? `${name} (${marks.filter(Boolean).join(", ")})` : name);

function figureCell(change) {
  const points = Math.round(100 * change);
  const text = change === null ? "…" : `${points < 0 ? "−" : "+"}${Math.abs(points)}`;
  return element("td", { className: points < 0 ? "loss" : points > 0 ? "gain" : "" }, text);
}

const figureRow = (label, changes) => element("tr", {}, element("th", {}, label), changes.map(figureCell));

function approximateTokens(text) {
  const ascii = text.replace(/[^\0-\x7f]/g, "").length;
  return Math.floor(ascii / 4) + [...text].length - ascii;
}

const results = resultsView({
  loadTrace: (key) => api(`trace?key=${encodeURIComponent(key)}`),
  leads: concerns,
  rowActions: (row) => element("button", { className: "link correct", onclick: () => correct(row) }, "Correct"),
});

/** Compare a variant with what it started from and with the original: its own tool first, then the rest. */
function movesView(variant) {
  const bases = [...new Set([baseOf(study.variants, variant), 0])];
  const scored = study.rows.filter((row) => meanScore(row.runs[variant]) !== null);
  const changesIn = (rows) => bases.map((base) => mean(rows.map((row) => changeOf(row, variant, base)).filter((change) => change !== null)));
  const [own, others] = [scored.filter(concerns), scored.filter((row) => !concerns(row))];
  const hurt = [...new Set(others.flatMap((row) => row.tools))]
    .map((tool) => [tool, changesIn(others.filter((row) => row.tools.includes(tool)))])
    .filter(([, changes]) => Math.min(...changes) <= -NOTABLE_CHANGE);
  return [
    element("table", {}, element("tr", { className: "note" }, element("th", {}, "Points against"), bases.map((base) => element("td", {}, study.variants[base].name))),
      figureRow(`This tool's questions (${own.length} scored)`, changesIn(own)),
      figureRow(`The other questions (${others.length} scored)`, changesIn(others)),
      hurt.map(([tool, changes]) => figureRow(`Of those, ${tool}`, changes))),
    element("p", { className: "note" }, study.variants[variant].tuned && "A gain here is on questions that you were looking at."),
  ];
}

function worthView(variant) {
  const sentences = study.sentences.filter((each) => each.key === editedKey() && each.whole === variant.name)
    .map((each) => [each.sentence, each.own ?? each.overall]);
  if (!sentences.length) return [];
  const [sentence, worth] = sentences.toSorted((a, b) => b[1] - a[1])[0];
  const verdict = worth >= NOTABLE_CHANGE ? `The sentence that matters most is “${sentence}”` : "No one sentence carries this description.";
  return [element("h3", {}, "Points that each sentence is worth"), element("table", {}, sentences.map(([text, points]) => figureRow(text, [points]))),
    element("p", {}, sentences.every(([, points]) => points !== null) && verdict)];
}

/** Return where the editor was left, or else where there is unsaved text, or else the latest edit. */
function place() {
  const left = JSON.parse(drafts.get("editor") ?? "{}");
  const variant = study.variants.find((each) => each.name === left.variant) ?? study.variants.findLast((each) => unsavedIn(each).length)
    ?? study.variants.findLast((each) => each.tuned) ?? study.variants[0];
  const weakest = document.querySelector("#tools [data-tool]")?.dataset.tool;
  const keys = [left.key, editedKey(), ...unsavedIn(variant), ...editedIn(variant), weakest, ...Object.keys(variant.descriptions)];
  return [variant, keys.find((key) => key in variant.descriptions)];
}

function showPlace() {
  if (!study) return;
  const [variant, key] = place();
  const [edited, unsaved] = [editedIn(variant), unsavedIn(variant)];
  const editMark = (key) => edited.includes(key) && (isOf(key, study.changed_tools) ? "edit of a tool that has changed" : "edited");
  setOptions(byId("edit-variant"), study.variants.map((each) => [each.name, marked(each.name, [unsavedIn(each).length && "unsaved text"])]));
  setOptions(byId("edit-key"), Object.keys(variant.descriptions).map((key) => [key, marked(key, [editMark(key), unsaved.includes(key) && "unsaved"])]));
  [byId("edit-variant").value, byId("edit-key").value] = [variant.name, key];
  byId("edit-holds").textContent = edited.length ? `It holds edits to ${edited.join(", ")}.` : "";
  byId("score-rest").hidden = Boolean(currentTask) || !study.unscored || study.changed_tools.length > 0;
}

function showTokens() {
  const [now, before] = [byId("edit-text").value, originalText()].map(approximateTokens);
  const change = now === before ? "" : ` (${now > before ? "+" : "−"}${Math.abs(now - before)})`;
  const state = drafts.get(editDraft()) === null ? "" : "Not saved yet. ";
  byId("edit-tokens").textContent = `${state}About ${now} tokens${change}. Ctrl+Enter saves.`;
}

function showEditor() {
  drafts.show();
  const index = variantIndex();
  const variant = study.variants[index];
  byId("moves").replaceChildren(...(index ? movesView(index) : []));
  byId("worth").replaceChildren(...worthView(variant));
  byId("download").href = `/api/changes.json?variant=${encodeURIComponent(variant.name)}`;
  byId("download").hidden = !index;
  byId("edit-delete").hidden = !index || !variant.tuned;
  byId("edit-save").disabled = byId("edit-weigh").disabled = study.changed_tools.length > 0;
}

async function choose(variant, key) {
  drafts.set("editor", JSON.stringify({ variant, key }));
  await watchers.study();
}

let filteredFor = null;
let latestRequest = 0;

watchers.study = async () => {
  const [request, name] = [++latestRequest, JSON.parse(drafts.get("editor") ?? "{}").variant ?? (study ? place()[0].name : "")];
  const fetched = await api(`study?variant=${encodeURIComponent(name)}`);
  if (request !== latestRequest) return;
  study = fetched;
  if (!name && place()[0] !== study.variants[0]) return watchers.study();
  if (byId("overview").rendered !== study.overview) {
    const wasOpen = [...byId("overview").querySelectorAll("details")].map((details) => details.open);
    // The program has escaped all outside text in this, with the report's own template.
    byId("overview").innerHTML = byId("overview").rendered = study.overview;
    byId("overview").querySelectorAll("details").forEach((details, index) => (details.open = wasOpen[index]));
  }
  byId("command").textContent = study.command;
  showEditor();
  showQuestionTools();
  results.show(study);
  if (filteredFor !== (filteredFor = byId("edit-variant").value)) results.filter(variantIndex() ? { variant: `${variantIndex()}` } : {});
};

drafts.fields.push(showPlace);
drafts.bind(byId("edit-text"), editDraft, originalText);
drafts.fields.push(showTokens);

byId("edit-text").addEventListener("input", () => {
  drafts.set("editor", JSON.stringify({ variant: byId("edit-variant").value, key: editedKey() }));
  drafts.show();
});
byId("edit-variant").onchange = byId("edit-key").onchange = action(() => choose(byId("edit-variant").value, editedKey()));
byId("overview").addEventListener("click", ({ target }) => {
  if (target.dataset.tool in study.variants[variantIndex()].descriptions) action(() => choose(byId("edit-variant").value, target.dataset.tool))();
});
byId("editor").onsubmit = action(async () => {
  const [from, key, text] = [study.variants[variantIndex()], editedKey(), byId("edit-text").value];
  if (text === originalText()) throw new Error("Change the text first.");
  const name = await api("edit", { variant: from.name, key, text });
  if (drafts.get(editDraft(from.name, key)) === text) drafts.set(editDraft(from.name, key), null);
  // Text that is typed and not yet saved comes along to the new variant.
  for (const other of unsavedIn(from).filter((other) => drafts.get(editDraft(name, other)) === null)) {
    drafts.set(editDraft(name, other), drafts.get(editDraft(from.name, other)));
    drafts.set(editDraft(from.name, other), null);
  }
  await choose(name, key);
});
byId("edit-revert").onclick = () => { drafts.set(editDraft(), null); drafts.show(); };
byId("edit-weigh").onclick = action(() => {
  if (byId("edit-text").value !== originalText()) throw new Error("Save or revert the edit first.");
  return api("sentences", { variant: byId("edit-variant").value, key: editedKey() });
});
byId("edit-delete").onclick = action(async () => {
  const [variant, parent] = [variantIndex(), baseOf(study.variants, variantIndex())].map((index) => study.variants[index]);
  if (!confirm(`Delete ${variant.name}, with its texts?`)) return;
  await api("delete-variant", { variant: variant.name });
  unsavedIn(variant).forEach((key) => drafts.set(editDraft(variant.name, key), null));
  await choose(parent.name, editedKey());
});
byId("score-rest").onclick = action(() => api("score", {}));
