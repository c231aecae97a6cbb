// The questions, the differences and the traces. The program has made every comparison.
// All outside text goes in as text, never as markup.
const ROWS_A_PAGE = 200;

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;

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
    trace.errors.map(caveat),
    trace.writes.map((write) => element("p", { className: "note" }, `Write: ${write}`)),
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

/** Wire up details.html. `rowActions` may add controls to a question, and `leads` puts rows first. */
function resultsView({ loadTrace, rowActions = () => [], leads = () => false }) {
  let data = { variants: [], rows: [] };
  let limit = ROWS_A_PAGE;
  const filters = Object.fromEntries(["show", "tool", "variant", "text"].map((name) => [name, byId(`filter-${name}`)]));

  function rivalsView(row, variant, run, trace) {
    const described = (role, tool) => element("div", {}, element("h4", {}, `${role}: ${tool}`), element("pre", {},
      tool === "none" ? "No tool." : (data.variants[variant].descriptions?.[tool] ?? trace.descriptions[tool] ?? "It is not offered.")));
    return run.taken && row.tools.length > 0 && !row.tools.includes(run.taken)
      && element("div", { className: "rivals" }, row.tools.map((tool) => described("Expected", tool)), described("Chosen", run.taken));
  }

  async function openTrace(row, variant, run) {
    const trace = await loadTrace(run.key);
    byId("trace-title").textContent = `${data.variants[variant].title}: ${trace.status}, ${trace.seconds.toFixed(1)} s`;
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

  const savedTitle = (variant) => (data.variants.length > 1 ? data.versions[data.variants[variant].before].title : "Saved");

  function rowView(row, columns) {
    // A narrow screen has no head to the table, so each cell carries its column's name.
    const cell = (title, ...content) => element("td", { className: "text", title }, ...content);
    const cells = columns.flatMap((variant) => {
      const { runs, saved, points } = row.cells[variant];
      const moved = points !== 0 && element("span", { className: points > 0 ? "gain" : "loss" }, ` ${points > 0 ? "▲" : "▼"}${Math.abs(points)}`);
      return [data.variants[variant].before && cell(savedTitle(variant), saved === null ? "-" : percent(saved)),
        cell(data.variants[variant].title, runs.map((run) => runButton(row, variant, run)), moved)];
    });
    const expected = element("div", { className: "note" }, `Expects ${row.expected || "the scorer's approval"} `, rowActions(row));
    return element("tr", { id: `row-${encodeURIComponent(row.id)}` }, element("th", {}, element("div", { className: "question" }, row.question), expected), cells);
  }

  function showQuestions() {
    const chosen = filters.variant.value ? [+filters.variant.value] : data.variants.map((_, index) => index);
    const cellsOf = (row) => chosen.map((variant) => row.cells[variant]);
    const fits = {
      "": () => true,
      failed: (row) => cellsOf(row).some((cell) => cell.runs.some((run) => run.faults || run.outage)),
      changed: (row) => cellsOf(row).some((cell) => cell.points !== 0),
      broke: (row) => cellsOf(row).some((cell) => cell.points < 0),
      disagree: (row) => row.disagree,
    }[filters.show.value];
    const words = filters.text.value.normalize("NFKC").toLowerCase();
    const interest = (row) => 10 * leads(row) + Math.max(...cellsOf(row).map((cell) => Math.abs(cell.points))) / 50 - (cellsOf(row)[0].score ?? 1);
    const rows = data.rows
      .filter((row) => fits(row) && row.question.normalize("NFKC").toLowerCase().includes(words))
      .filter((row) => !filters.tool.value || row.tools.includes(filters.tool.value))
      .map((row) => [interest(row), row]).sort((a, b) => b[0] - a[0]).map(([, row]) => row);
    const baselineOf = (variant) => data.variants.findIndex((other) => other.model === data.variants[variant].model);
    const columns = [...new Set(chosen.flatMap((variant) => [baselineOf(variant), data.variants[variant].base, variant]))];
    const titles = columns.flatMap((variant) => [data.variants[variant].before && savedTitle(variant), data.variants[variant].title]);
    byId("grid").tHead.replaceChildren(element("tr", {}, ["Question", ...titles].map((title) => title && element("th", { className: "text" }, title))));
    byId("grid").tBodies[0].replaceChildren(...rows.slice(0, limit).map((row) => rowView(row, columns)));
    byId("count").textContent = `${rows.length} of ${data.rows.length} question${data.rows.length === 1 ? "" : "s"}.`;
    byId("more").hidden = rows.length <= limit;
  }

  /** Offer only the versions of one model, since nothing is compared across models. */
  function showDifferences(from) {
    const to = data.versions[byId("diff-to").value];
    const options = data.versions.flatMap((version, index) => (version.model === to.model ? [[index, version.title]] : []));
    setOptions(byId("diff-from"), options, to.before ?? to.base);
    if (from !== undefined) byId("diff-from").value = from;
    byId("differences").hidden = options.length < 2;
    byId("diff").replaceChildren(...differencesView(data.versions[byId("diff-from").value], to));
  }

  function filter(values) {
    for (const [name, input] of Object.entries(filters)) input.value = values[name] ?? "";
    showQuestions();
    const index = parseInt(values.variant);
    const from = data.variants[index]?.before ?? data.variants[index]?.base;
    if (from === undefined || from === index) return;
    byId("diff-to").value = index;
    showDifferences(from);
  }

  function showDoubtful() {
    byId("doubtful").hidden = !data.doubtful.length;
    byId("doubtful").lastElementChild.replaceChildren(...data.doubtful.map((row) => element("li", {}, row.question,
      element("div", { className: "note" }, `Written for ${row.expected}${row.fits ? `, and may fit ${row.fits}` : ""} `, rowActions(row)))));
  }

  function show(newData) {
    data = Object.assign(newData, { variants: newData.versions.slice(0, newData.columns) });
    const tools = [...new Set(data.rows.flatMap((row) => row.tools))].sort();
    const titles = (versions) => versions.map((version, index) => [index, version.title]);
    const isFirst = !byId("diff-to").length;
    setOptions(filters.tool, [["", "All"], ...tools.map((tool) => [tool, tool])]);
    setOptions(filters.variant, [["", "All"], ...titles(data.variants)]);
    setOptions(byId("diff-to"), titles(data.versions), data.opening.to);
    byId("disagree").hidden = !data.rivals;
    byId("disagree").textContent = `Where ${data.rivals} disagree`;
    showDoubtful();
    showQuestions();
    showDifferences(isFirst ? data.opening.from : undefined);
  }

  for (const input of Object.values(filters)) input.addEventListener(input.type === "search" ? "input" : "change", showQuestions);
  byId("diff-from").onchange = byId("diff-to").onchange = () => showDifferences();
  byId("more").onclick = () => {
    const firstNew = limit;
    limit += 5 * ROWS_A_PAGE;
    showQuestions();
    byId("grid").tBodies[0].rows[firstNew].querySelector("button")?.focus();
  };
  byId("overview").addEventListener("click", ({ target }) => {
    if (!target.matches("[data-tool], [data-variant], [data-show]")) return;
    filter(target.dataset);
    byId("questions-title").focus({ preventScroll: true });
    byId("questions-title").scrollIntoView();
  });
  return { show, filter };
}
