// The Descriptions tab: edit a description, and see the scores move.
let study = null;
let place = null; // The variant and the description in this tab's editor.

const wordings = () => study.variants.filter((variant) => variant.model === study.variants[0].model);
const editedVariant = () => wordings().find((variant) => variant.name === place.variant);
const originalText = () => (place ? editedVariant().descriptions[place.key] : "") ?? "";
const editDraft = (variant = place?.variant, key = place?.key) => JSON.stringify(["description", variant, key]);
const hasScoresOfPlace = () => study.about[0] === place.variant && study.about[1] === place.key;
const isOf = (key, tools) => tools.some((tool) => `${key}/`.startsWith(`${tool}/`));
const editedIn = (variant) => Object.keys(variant.descriptions).filter((key) => variant.descriptions[key] !== study.variants[0].descriptions[key]);
const unsavedIn = (variant) => Object.keys(variant.descriptions).filter((key) => drafts.get(editDraft(variant.name, key)) !== null);
const marked = (name, marks) => (marks.some(Boolean) ? `${name} (${marks.filter(Boolean).join(", ")})` : name);

const results = resultsView({
  loadTrace: (key) => api(`trace?key=${encodeURIComponent(key)}`),
  leads: (row) => isOf(place.key, row.tools),
  rowActions: (row) => element("button", { className: "link correct", onclick: () => correct(row) }, "Correct"),
});

/** Return the wanted place if it exists, or else where there is unsaved text, or else the latest edit. */
function nearestPlace(wanted) {
  const variant = wordings().find((each) => each.name === wanted.variant) ?? wordings().findLast((each) => unsavedIn(each).length)
    ?? wordings().findLast((each) => each.tuned) ?? study.variants[0];
  const weakest = document.querySelector("#tools [data-tool]")?.dataset.tool;
  const keys = [wanted.key, ...unsavedIn(variant), ...editedIn(variant), weakest, ...Object.keys(variant.descriptions)];
  return { variant: variant.name, key: keys.find((key) => key in variant.descriptions) ?? "" };
}

function showEditor() {
  if (!place) return;
  const variant = editedVariant();
  const [edited, unsaved, isBaseline] = [editedIn(variant), unsavedIn(variant), variant === study.variants[0]];
  const editMark = (key) => edited.includes(key) && (isOf(key, study.changed_tools) ? "edit of a tool that has changed" : "edited");
  setOptions(byId("edit-variant"), wordings().map((each) => [each.name, marked(each.name, [unsavedIn(each).length && "unsaved text"])]));
  setOptions(byId("edit-key"), Object.keys(variant.descriptions).map((key) => [key, marked(key, [editMark(key), unsaved.includes(key) && "unsaved"])]));
  [byId("edit-variant").value, byId("edit-key").value] = [place.variant, place.key];
  byId("edit-holds").textContent = edited.length ? `It holds edits to ${edited.join(", ")}.` : "";
  const tokens = hasScoresOfPlace() ? `Tokens: about ${study.tokens}.` : "";
  byId("edit-tokens").textContent = `${unsaved.includes(place.key) ? "Not saved yet." : tokens} Ctrl+Enter saves. Esc comes back here.`;
  byId("moves").hidden = byId("worth").hidden = !hasScoresOfPlace();
  byId("download").href = `/api/changes.json?variant=${encodeURIComponent(variant.name)}`;
  byId("download").hidden = isBaseline;
  byId("edit-delete").hidden = isBaseline || !variant.tuned;
  byId("edit-save").disabled = byId("edit-weigh").disabled = study.changed_tools.length > 0;
  byId("score-rest").hidden = Boolean(currentTask) || !study.unscored || study.changed_tools.length > 0;
}

/** Show a part that the program has rendered. Its templates escape all outside text. */
function showRendered(id) {
  if (byId(id).rendered === study[id]) return;
  const wasOpen = [...byId(id).querySelectorAll("details")].map((details) => details.open);
  byId(id).innerHTML = byId(id).rendered = study[id];
  byId(id).querySelectorAll("details").forEach((details, index) => (details.open = wasOpen[index]));
}

let filteredFor = null;
let loading = Promise.resolve();

/** Fetch the scores for a place, one request at a time. `move` gives the place once they have come. */
function load(wanted = () => place ?? JSON.parse(drafts.get("editor") ?? "{}"), move = wanted) {
  const loaded = loading.then(async () => {
    const { variant = "", key = "" } = wanted();
    study = await api(`study?${new URLSearchParams({ variant, key })}`);
    study.variants = study.versions.slice(0, study.columns);
    ["overview", "moves", "worth"].forEach(showRendered);
    place = nearestPlace(move());
    byId("command").textContent = study.command;
    drafts.show();
    showQuestionTools();
    results.show(study);
    const index = wordings().length === study.columns && study.variants.indexOf(editedVariant());
    if (filteredFor !== (filteredFor = place.variant)) results.filter(index ? { variant: `${index}` } : {});
  });
  loading = loaded.catch(() => {});
  return loaded.then(() => hasScoresOfPlace() || load());
}

function goTo(variant, key) {
  place = { variant, key };
  drafts.set("editor", JSON.stringify(place));
  drafts.show();
  return place;
}

/** Take the text that is typed and not yet saved along to another variant. */
function moveDrafts(from, name) {
  for (const key of unsavedIn(from).filter((key) => drafts.get(editDraft(name, key)) === null)) {
    const [text, saved] = [drafts.get(editDraft(from.name, key)), wordings().find((each) => each.name === name).descriptions[key]];
    drafts.set(editDraft(name, key), text === saved ? null : text);
    drafts.set(editDraft(from.name, key), null);
  }
}

watchers.study = () => load();
drafts.fields.push(showEditor);
drafts.bind(byId("edit-text"), editDraft, originalText);

const choose = (variant, key) => goTo(variant, key) && load();
byId("edit-text").addEventListener("input", () => goTo(place.variant, place.key));
byId("edit-variant").onchange = byId("edit-key").onchange = action(() => choose(byId("edit-variant").value, byId("edit-key").value));
byId("overview").addEventListener("click", ({ target }) => {
  if (target.dataset.tool in editedVariant().descriptions) action(() => choose(place.variant, target.dataset.tool))();
});
byId("editor").onsubmit = action(async () => {
  const [from, key, text] = [editedVariant(), place.key, byId("edit-text").value];
  if (text === originalText()) throw new Error("Change the text first.");
  const name = await api("edit", { variant: from.name, key, text });
  await load(() => ({ variant: name, key }), () => {
    moveDrafts(from, name);
    return goTo(name, place.key);
  });
});
byId("edit-revert").onclick = () => { drafts.set(editDraft(), null); drafts.show(); };
byId("edit-weigh").onclick = action(() => {
  if (byId("edit-text").value !== originalText()) throw new Error("Save or revert the edit first.");
  return api("sentences", place);
});
byId("edit-delete").onclick = action(async () => {
  const [variant, parent] = [editedVariant(), study.variants[editedVariant().base]];
  if (!confirm(`Delete ${variant.name}? Its text also leaves the edits that build on it. Text that you have not saved moves to ${parent.name}.`)) return;
  await api("delete-variant", { variant: variant.name });
  moveDrafts(variant, parent.name);
  await choose(parent.name, place.key);
});
byId("score-rest").onclick = action(() => api("score", {}));
byId("tab-descriptions").addEventListener("keydown", (event) => {
  const hasOwnUse = event.target.closest("dialog, input, select, textarea");
  if (event.key === "Escape" && !hasOwnUse) byId("edit-text").focus();
});
