// The Descriptions tab's questions: correcting, adding, deleting and bringing back.
let correcting = null;

const splitExpected = (text) => text.split(/[|｜]/).map((part) => part.trim()).filter(Boolean);
const correctionDraft = (part) => JSON.stringify(["correction", part, correcting?.question]);
const CORRECTED_PARTS = {
  text: (row) => row.question,
  expected: (row) => (row.tools.length ? row.tools : row.texts).join(" | "),
  arguments: (row) => (Object.keys(row.arguments).length ? JSON.stringify(row.arguments) : ""),
};

function showQuestionTools() {
  const tools = ["none", ...study.variants[0].options.tools.split(",")];
  const restoreButton = (row) => element("button", { className: "link", onclick: action(() => api("restore-question", { row })) }, "Bring back");
  const deleted = Object.entries(study.deleted).map(([row, question]) => element("li", {}, question, " ", restoreButton(row)));
  byId("tool-names").replaceChildren(...tools.map((tool) => new Option(tool)));
  byId("deleted").lastElementChild.replaceChildren(...deleted);
  byId("deleted").hidden = !deleted.length;
}

function correct(row) {
  correcting = row;
  byId("question-problem").textContent = "";
  drafts.show();
  byId("question-dialog").showModal();
}

async function saveCorrection(question) {
  const expected = splitExpected(byId("question-expected").value);
  try {
    await api("question", { row: correcting.id, question, expected, arguments: byId("question-arguments").value });
    for (const part in CORRECTED_PARTS) drafts.set(correctionDraft(part), null);
    byId("question-dialog").close();
  } catch (error) {
    byId("question-problem").textContent = error.message;
  }
}

for (const [part, original] of Object.entries(CORRECTED_PARTS)) {
  drafts.bind(byId(`question-${part}`), () => correctionDraft(part), () => (correcting ? original(correcting) : ""));
}
drafts.bind(byId("new-text"), () => "new question");
drafts.bind(byId("new-expected"), () => "new expectation");

byId("question-form").onsubmit = action(() => saveCorrection(byId("question-text").value));
byId("question-delete").onclick = action(() => saveCorrection(""));
byId("question-cancel").onclick = () => byId("question-dialog").close();
byId("new-question").onsubmit = action(async () => {
  await api("question", { row: null, question: byId("new-text").value, expected: splitExpected(byId("new-expected").value), arguments: "" });
  drafts.set("new question", null);
  drafts.show();
});
