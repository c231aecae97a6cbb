// Differences by word. The browser's segmenter also knows where Japanese words end.
const wordSegmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const LARGEST_DIFF_TABLE = 4_000_000;

/** Return [kind, text] pairs, where kind is "same", "del" or "ins". */
function wordDiff(before, after) {
  const [a, b] = [before, after].map((text) => [...wordSegmenter.segment(text)].map((part) => part.segment));
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let end = 0;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  const middle = alignWords(a.slice(start, a.length - end), b.slice(start, b.length - end));
  return joinChanges([["same", a.slice(0, start).join("")], ...middle, ["same", a.slice(a.length - end).join("")]]);
}

/** Align two lists of words by their longest common subsequence. */
function alignWords(a, b) {
  if (a.length * b.length > LARGEST_DIFF_TABLE) return [["del", a.join("")], ["ins", b.join("")]];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const parts = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) parts.push(["same", b[(i++, j++)]]);
    else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) parts.push(["del", a[i++]]);
    else parts.push(["ins", b[j++]]);
  }
  return parts;
}

/** Join neighbouring changes, also across a lone space, so that a changed phrase reads as one. */
function joinChanges(parts) {
  const joined = [];
  let [removed, added] = ["", ""];
  parts.forEach(([kind, text], index) => {
    const isGap = kind === "same" && text === " " && (removed || added) && (parts[index + 1]?.[0] ?? "same") !== "same";
    if (kind === "del" || isGap) removed += text;
    if (kind === "ins" || isGap) added += text;
    if (kind === "same" && !isGap) {
      joined.push(["del", removed], ["ins", added], [kind, text]);
      [removed, added] = ["", ""];
    }
  });
  return joined.filter(([, text]) => text);
}
