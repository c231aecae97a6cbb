// The questions, the differences and the traces. All outside text goes in as text, never as markup.
const ROWS_A_PAGE = 200;
const NOTABLE_CHANGE = 0.1;

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const mean = (values) => (values.length ? values.reduce((sum, value) => sum + value) / values.length : null);
const meanScore = (runs) => mean(runs.filter((run) => !run.outage).map((run) => run.score));

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** Replace the [value, label] options of a select, and keep its choice if that is still there. */
function setOptions(select, options, fallback = options[0]?.[0] ?? "") {
  const chosen = select.value;
  if (JSON.stringify(options) === select.dataset.options) return;
  select.dataset.options = JSON.stringify(options);
  select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  select.value = options.some(([value]) => `${value}` === chosen) ? chosen : fallback;
}

function copyButton(text, label = "Copy") {
  const onclick = async ({ target }) => {
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    target.textContent = copied ? "Copied" : "Select the text to copy it";
  };
  return element("button", { type: "button", className: "small", onclick }, label);
}

const labelled = (label, text) => text && [element("h4", {}, label), element("pre", {}, text)];

function stepView(step, number, isOpen = false) {
  const prompt = element("details", { open: isOpen }, element("summary", {}, `The exact prompt of step ${number}`),
    copyButton(step.prompt), element("pre", { className: "prompt" }, step.prompt));
  return element("div", { className: step.kept ? "step kept" : "step" }, prompt,
    labelled("Reply", step.completion.trim()), labelled(step.tool ? `Result of ${step.tool}` : "Correction", step.observation));
}

function outcomeView(trace) {
  const chances = Object.entries(trace.chances ?? {}).sort((a, b) => b[1] - a[1]);
  const rows = chances.map(([name, chance]) => element("tr", {}, element("th", {}, name),
    element("td", {}, element("meter", { value: chance }), ` ${(100 * chance).toFixed(1)}%`)));
  return [
    rows.length > 0 && [element("h4", {}, "Chances"), element("table", {}, rows)],
    labelled("Answer", trace.answer),
    labelled("Not in any record or result", trace.unsupported.join(", ")),
    labelled("Error", trace.error),
    labelled("Records from", trace.credits.join(", ")),
  ].flat().filter(Boolean);
}

function differenceView(title, before, after) {
  const marked = wordDiff(before, after).map(([kind, text]) => (kind === "same" ? text : element(kind, {}, text)));
  return element("div", {}, element("h3", {}, title, " ", copyButton(after, "Copy the new text")), element("pre", {}, marked));
}

function differencesView(from, to) {
  const options = Object.keys(to.options).filter((name) => `${from.options[name] ?? ""}` !== `${to.options[name] ?? ""}`);
  const shared = Object.keys(to.descriptions ?? {}).filter((key) => key in (from.descriptions ?? {}));
  const keys = shared.filter((key) => from.descriptions[key] !== to.descriptions[key]);
  const showsPrompt = from.first_prompt !== to.first_prompt && (!keys.length || options.includes("prompt"));
  const views = [
    ...options.map((name) => element("p", {}, `${name}: `, element("del", {}, `${from.options[name] ?? "not set"}`), " → ",
      element("ins", {}, `${to.options[name] ?? "not set"}`))),
    ...keys.map((key) => differenceView(key, from.descriptions[key], to.descriptions[key])),
    ...(showsPrompt ? [differenceView("The first prompt", from.first_prompt, to.first_prompt)] : []),
  ];
  return views.length ? views : [element("p", { className: "note" }, "Their options and descriptions are the same.")];
}

/** Return how far a row's score moved in a variant, on the repeats that both sides have. */
function changeOf(row, variant) {
  const runs = row.runs[variant];
  const sameRepeats = row.runs[0].filter((run) => runs.some((other) => other.repeat === run.repeat));
  const [before, after] = [variant === 0 ? row.saved : meanScore(sameRepeats), meanScore(runs)];
  return before === null || after === null ? 0 : after - before;
}

/** Wire up details.html. `rowActions` may add controls to a question, and `leads` puts rows first. */
function resultsView({ loadTrace, rowActions = () => [], leads = () => false }) {
  let data = { variants: [], rows: [] };
  let limit = ROWS_A_PAGE;
  const filters = Object.fromEntries(["show", "tool", "variant", "text"].map((name) => [name, byId(`filter-${name}`)]));

  async function openTrace(row, variant, run) {
    const trace = await loadTrace(run.key);
    byId("trace-title").textContent = `${data.variants[variant].name}: ${trace.status}, ${trace.seconds.toFixed(1)} s`;
    const wrong = run.outage ? `Not scored, because of an outage. ${run.outage}` : run.faults?.join("\n");
    byId("trace").lastElementChild.replaceChildren(element("div", {}, labelled("Question", row.question),
      labelled("Expected", row.expected), labelled("What was wrong", wrong),
      trace.steps.map((step, index) => stepView(step, index + 1)), outcomeView(trace)));
    byId("trace").showModal();
  }

  function runButton(row, variant, run) {
    const kind = run.outage ? "outage" : run.faults ? "wrong" : "right";
    const isChance = data.variants[variant].options.measure;
    const text = [{ outage: "!", wrong: "✗", right: "✓" }[kind], isChance && !run.outage && percent(run.score),
      !row.tools.includes(run.taken) && run.taken].filter(Boolean).join(" ");
    const onclick = () => openTrace(row, variant, run);
    return element("button", { id: `run-${run.key}`, className: kind, ariaLabel: `${kind}: ${text}`, onclick }, text);
  }

  function rowView(row, columns) {
    const cells = columns.map((variant) => {
      const change = changeOf(row, variant);
      const moved = Math.abs(change) >= NOTABLE_CHANGE && element("span", { className: change > 0 ? "gain" : "loss" },
        ` ${change > 0 ? "▲" : "▼"}${Math.round(100 * Math.abs(change))}`);
      return element("td", { className: "text" }, row.runs[variant].map((run) => runButton(row, variant, run)), moved);
    });
    const saved = data.saved && element("td", {}, row.saved === null ? "-" : percent(row.saved));
    const expected = element("div", { className: "note" }, `Expects ${row.expected || "the scorer's approval"} `, rowActions(row));
    return element("tr", {}, element("th", {}, element("div", { className: "question" }, row.question), expected), saved, cells);
  }

  function showQuestions() {
    const chosen = filters.variant.value ? [+filters.variant.value] : data.variants.map((_, index) => index);
    const fits = {
      "": () => true,
      failed: (row) => chosen.some((variant) => row.runs[variant].some((run) => run.faults || run.outage)),
      changed: (row) => chosen.some((variant) => Math.abs(changeOf(row, variant)) >= NOTABLE_CHANGE),
      broke: (row) => chosen.some((variant) => changeOf(row, variant) <= -NOTABLE_CHANGE),
    }[filters.show.value];
    const words = filters.text.value.normalize("NFKC").toLowerCase();
    const interest = (row) => 10 * leads(row) + 2 * Math.max(...chosen.map((variant) => Math.abs(changeOf(row, variant))))
      - (meanScore(row.runs[chosen[0]]) ?? 1);
    const rows = data.rows
      .filter((row) => fits(row) && row.question.normalize("NFKC").toLowerCase().includes(words))
      .filter((row) => !filters.tool.value || row.tools.includes(filters.tool.value))
      .map((row) => [interest(row), row]).sort((a, b) => b[0] - a[0]).map(([, row]) => row);
    const columns = [...new Set([0, ...chosen])];
    const titles = ["Question", ...(data.saved ? ["Saved"] : []), ...columns.map((variant) => data.variants[variant].name)];
    const focused = document.activeElement.id;
    byId("grid").tHead.replaceChildren(element("tr", {}, titles.map((title) => element("th", { className: "text" }, title))));
    byId("grid").tBodies[0].replaceChildren(...rows.slice(0, limit).map((row) => rowView(row, columns)));
    byId(focused)?.focus({ preventScroll: true });
    byId("count").textContent = `${rows.length} of ${data.rows.length} questions.`;
    byId("more").hidden = rows.length <= limit;
  }

  const versions = () => [...(data.saved ? [{ ...data.saved, name: `The saved ${data.saved.name}` }] : []), ...data.variants];

  function showDifferences() {
    byId("differences").hidden = versions().length < 2;
    byId("diff").replaceChildren(...differencesView(versions()[byId("diff-from").value], versions()[byId("diff-to").value]));
  }

  function filter(values) {
    for (const [name, input] of Object.entries(filters)) input.value = values[name] ?? "";
    if (+values.variant) byId("diff-to").value = +values.variant + Boolean(data.saved);
    showQuestions();
    showDifferences();
  }

  function show(newData) {
    data = newData;
    const tools = [...new Set(data.rows.flatMap((row) => row.tools))].sort();
    const names = versions().map((variant, index) => [index, variant.name]);
    setOptions(filters.tool, [["", "All"], ...tools.map((tool) => [tool, tool])]);
    setOptions(filters.variant, [["", "All"], ...data.variants.map((variant, index) => [index, variant.name])]);
    setOptions(byId("diff-from"), names);
    setOptions(byId("diff-to"), names, Math.min(1, names.length - 1));
    showQuestions();
    showDifferences();
  }

  for (const input of Object.values(filters)) input.addEventListener(input.type === "search" ? "input" : "change", showQuestions);
  byId("diff-from").onchange = byId("diff-to").onchange = showDifferences;
  byId("more").onclick = () => { limit += 5 * ROWS_A_PAGE; showQuestions(); };
  byId("overview").addEventListener("click", ({ target }) => {
    if (!target.matches("[data-tool], [data-variant]")) return;
    filter(target.dataset);
    byId("questions-title").focus({ preventScroll: true });
    byId("questions-title").scrollIntoView();
  });
  return { show, filter };
}
