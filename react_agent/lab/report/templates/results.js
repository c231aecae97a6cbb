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
    labelled("Reply", step.completion.trim()), labelled(step.label, step.observation));
}

function bookView({ title, fields, credit }) {
  const rows = Object.entries(fields).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  return element("div", { className: "book" }, element("h3", {}, title), element("dl", {}, rows),
    element("p", { className: "note" }, `Record from ${credit}`));
}

function outcomeView(trace) {
  const chances = Object.entries(trace.chances ?? {}).sort((a, b) => b[1] - a[1]);
  const rows = chances.map(([name, chance]) => element("tr", {}, element("th", {}, name),
    element("td", {}, element("meter", { value: chance }), ` ${(100 * chance).toFixed(1)}%`)));
  const caveat = (text) => element("p", { className: "caveat" }, text);
  return [
    rows.length > 0 && [element("h4", {}, "Chances"), element("table", {}, rows)],
    trace.answer && element("p", { className: "answer" }, trace.answer),
    Object.entries(trace.objections).map(([reason, claims]) => caveat(`${reason[0].toUpperCase()}${reason.slice(1)}: ${claims.join(", ")}`)),
    trace.error && caveat(trace.error),
    trace.writes.map((write) => element("p", { className: "note" }, `May have written: ${write}`)),
    trace.books.map(bookView),
  ].flat().filter(Boolean);
}

function differenceView(title, before, after) {
  const marked = wordDiff(before, after).map(([kind, text]) => (kind === "same" ? text : element(kind, {}, text)));
  return element("div", {}, element("h3", {}, title, " ", copyButton(after, "Copy the new text")), element("pre", {}, marked));
}

/** Pair each new key with the old one whose name and text are most like its own, as after a renaming. */
function matchedKeys(before, after) {
  const gone = new Set(Object.keys(before).filter((key) => !(key in after)));
  const words = (text) => new Set(text.toLowerCase().match(/[a-z]+|[^\0-\x7f]/g));
  const pairs = Object.keys(after).map((key) => {
    if (key in before) return [key, key];
    const own = words(`${key} ${after[key]}`);
    const likeness = (old) => [...words(`${old} ${before[old]}`)].filter((word) => own.has(word)).length;
    const [old] = [...gone].filter((old) => old.includes("/") === key.includes("/")).sort((a, b) => likeness(b) - likeness(a));
    gone.delete(old);
    return [old, key];
  });
  return [...pairs, ...[...gone].map((old) => [old, undefined])];
}

function differencesView(from, to) {
  const options = Object.keys(to.options).filter((name) => `${from.options[name] ?? ""}` !== `${to.options[name] ?? ""}`);
  const [before, after] = [from.descriptions ?? {}, to.descriptions ?? {}];
  const keys = matchedKeys(before, after).filter(([old, key]) => old !== key || before[old] !== after[key]);
  const title = (old, key) => (old === key ? key : `${old ?? "(new)"} → ${key ?? "(gone)"}`);
  const showsPrompt = from.first_prompt !== to.first_prompt && (!keys.length || options.includes("prompt"));
  const views = [
    ...options.map((name) => element("p", {}, `${name}: `, element("del", {}, `${from.options[name] ?? "not set"}`), " → ",
      element("ins", {}, `${to.options[name] ?? "not set"}`))),
    ...keys.map(([old, key]) => differenceView(title(old, key), before[old] ?? "", after[key] ?? "")),
    ...(showsPrompt ? [differenceView("The first prompt", from.first_prompt, to.first_prompt)] : []),
  ];
  return views.length ? views : [element("p", { className: "note" }, "Their options and descriptions are the same.")];
}

/** Return how far a row's score moved from one variant to another, on the repeats that both have. */
function changeOf(row, variant, base) {
  const runs = row.runs[variant];
  const sameRepeats = row.runs[base].filter((run) => runs.some((other) => other.repeat === run.repeat));
  const [before, after] = [variant === base ? row.saved : meanScore(sameRepeats), meanScore(runs)];
  return before === null || after === null ? null : after - before;
}

/** Return the index of the variant that an edit started from, or else of the baseline. */
const baseOf = (variants, index) => Math.max(0, variants.findIndex((each) => each.name === variants[index].started_from));

/** Wire up details.html. `rowActions` may add controls to a question, and `leads` puts rows first. */
function resultsView({ loadTrace, rowActions = () => [], leads = () => false }) {
  let data = { variants: [], rows: [] };
  let limit = ROWS_A_PAGE;
  const filters = Object.fromEntries(["show", "tool", "variant", "text"].map((name) => [name, byId(`filter-${name}`)]));

  const moveOf = (row, variant) => changeOf(row, variant, baseOf(data.variants, variant));

  function rivalsView(row, variant, run, trace) {
    const described = (role, tool) => element("div", {}, element("h4", {}, `${role}: ${tool}`), element("pre", {},
      tool === "none" ? "No tool." : (data.variants[variant].descriptions?.[tool] ?? trace.descriptions[tool] ?? "It is not offered.")));
    return run.taken && row.tools.length > 0 && !row.tools.includes(run.taken)
      && element("div", { className: "rivals" }, row.tools.map((tool) => described("Expected", tool)), described("Chosen", run.taken));
  }

  async function openTrace(row, variant, run) {
    const trace = await loadTrace(run.key);
    byId("trace-title").textContent = `${data.variants[variant].name}: ${trace.status}, ${trace.seconds.toFixed(1)} s`;
    const wrong = run.outage ? `Not scored, because of an outage. ${run.outage}` : run.faults?.join("\n");
    byId("trace").lastElementChild.replaceChildren(element("div", {}, labelled("Question", row.question),
      rivalsView(row, variant, run, trace) || labelled("Expected", row.expected), labelled("What was wrong", wrong),
      outcomeView(trace), trace.steps.map((step, index) => stepView(step, index + 1))));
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
    // A narrow screen has no head to the table, so each cell carries its column's name.
    const cell = (name, ...content) => element("td", { className: "text", title: name }, ...content);
    const cells = columns.map((variant) => {
      const change = moveOf(row, variant);
      const moved = Math.abs(change) >= NOTABLE_CHANGE && element("span", { className: change > 0 ? "gain" : "loss" },
        ` ${change > 0 ? "▲" : "▼"}${Math.round(100 * Math.abs(change))}`);
      return cell(data.variants[variant].name, row.runs[variant].map((run) => runButton(row, variant, run)), moved);
    });
    const saved = data.saved && cell("Saved", row.saved === null ? "-" : percent(row.saved));
    const expected = element("div", { className: "note" }, `Expects ${row.expected || "the scorer's approval"} `, rowActions(row));
    return element("tr", {}, element("th", {}, element("div", { className: "question" }, row.question), expected), saved, cells);
  }

  function showQuestions() {
    const chosen = filters.variant.value ? [+filters.variant.value] : data.variants.map((_, index) => index);
    const fits = {
      "": () => true,
      failed: (row) => chosen.some((variant) => row.runs[variant].some((run) => run.faults || run.outage)),
      changed: (row) => chosen.some((variant) => Math.abs(moveOf(row, variant)) >= NOTABLE_CHANGE),
      broke: (row) => chosen.some((variant) => moveOf(row, variant) <= -NOTABLE_CHANGE),
      disagree: (row) => data.rivals.length && Math.abs(changeOf(row, ...data.rivals)) >= NOTABLE_CHANGE,
    }[filters.show.value];
    const words = filters.text.value.normalize("NFKC").toLowerCase();
    const interest = (row) => 10 * leads(row) + 2 * Math.max(...chosen.map((variant) => Math.abs(moveOf(row, variant))))
      - (meanScore(row.runs[chosen[0]]) ?? 1);
    const rows = data.rows
      .filter((row) => fits(row) && row.question.normalize("NFKC").toLowerCase().includes(words))
      .filter((row) => !filters.tool.value || row.tools.includes(filters.tool.value))
      .map((row) => [interest(row), row]).sort((a, b) => b[0] - a[0]).map(([, row]) => row);
    const columns = [...new Set([0, baseOf(data.variants, chosen[0]), ...chosen])];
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

  function showDoubtful() {
    byId("doubtful").hidden = !data.doubtful.length;
    byId("doubtful").lastElementChild.replaceChildren(...data.doubtful.map((row) => element("li", {}, row.question,
      element("div", { className: "note" }, `Written for ${row.expected}${row.fits ? `, and may fit ${row.fits}` : ""} `, rowActions(row)))));
  }

  function show(newData) {
    data = newData;
    const tools = [...new Set(data.rows.flatMap((row) => row.tools))].sort();
    const names = versions().map((variant, index) => [index, variant.name]);
    setOptions(filters.tool, [["", "All"], ...tools.map((tool) => [tool, tool])]);
    setOptions(filters.variant, [["", "All"], ...data.variants.map((variant, index) => [index, variant.name])]);
    setOptions(byId("diff-from"), names);
    const winner = data.variants.findIndex((variant) => variant.name === data.winner);
    setOptions(byId("diff-to"), names, data.saved ? 1 : (winner > 0 ? winner : data.rivals.find(Boolean) ?? Math.min(1, names.length - 1)));
    byId("disagree").hidden = !data.rivals.length;
    byId("disagree").textContent = `Where ${data.rivals.map((index) => data.variants[index].name).join(" and ")} disagree`;
    showDoubtful();
    showQuestions();
    showDifferences();
  }

  for (const input of Object.values(filters)) input.addEventListener(input.type === "search" ? "input" : "change", showQuestions);
  byId("diff-from").onchange = byId("diff-to").onchange = showDifferences;
  byId("more").onclick = () => { limit += 5 * ROWS_A_PAGE; showQuestions(); };
  byId("overview").addEventListener("click", ({ target }) => {
    if (!target.matches("[data-tool], [data-variant], [data-show]")) return;
    filter(target.dataset);
    byId("questions-title").focus({ preventScroll: true });
    byId("questions-title").scrollIntoView();
  });
  return { show, filter };
}
