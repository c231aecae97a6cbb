// The dialog in which the user allows or refuses one call.
const READING_MILLISECONDS = 700; // A key or a click that was meant for something else must not answer.
let requestOnShow = null;
let answeredId = null;
let pressBeganAt = null; // Of the key or the mouse button that is down.
let readableAt = Infinity;

addEventListener("pointerdown", () => (pressBeganAt = performance.now()), true);
addEventListener("keydown", (event) => (pressBeganAt = event.repeat ? (pressBeganAt ?? 0) : performance.now()), true);
// The click comes after the release, and must still find the time of its press.
for (const release of ["pointerup", "pointercancel", "keyup"]) addEventListener(release, () => setTimeout(() => (pressBeganAt = null)), true);

function showConsent(request) {
  if (request?.id === answeredId) request = null;
  if (request?.id === requestOnShow?.id) return;
  requestOnShow = request;
  if (!request) return byId("confirm").close();
  const place = request.total > 1 ? ` (${request.number} of ${request.total})` : "";
  const rows = Object.entries(request.arguments).flatMap(([name, value]) => labelled(name, value || '""'));
  byId("confirm-title").textContent = `Allow ${request.tool}?${place}`;
  byId("confirm-why").textContent = request.is_known_to_write ? "This call changes something." : "This tool does not say whether it changes anything.";
  byId("confirm-call").replaceChildren(...(rows.length ? rows : ["It has no arguments."]));
  byId("confirm-always").hidden = request.is_known_to_write;
  byId("confirm-answers").disabled = true;
  readableAt = performance.now() + READING_MILLISECONDS;
  setTimeout(() => requestOnShow === request && (byId("confirm-answers").disabled = false), READING_MILLISECONDS);
  openConsent();
}

function openConsent() {
  if (!byId("confirm").open) {
    // The focus comes back here afterwards, where a second Enter must not ask the question again.
    if (document.activeElement.matches("button, input")) byId("runs").focus({ preventScroll: true });
    byId("confirm").showModal();
  }
  byId("confirm-title").focus();
  byId("confirm-call").scrollTop = 0;
}

const giveConsent = (consent) => action(async () => {
  const wasHeldDown = pressBeganAt !== null && pressBeganAt < readableAt;
  if (!requestOnShow || wasHeldDown || byId("confirm-answers").disabled) return;
  const request = requestOnShow.id;
  await api("confirm", { request, consent });
  answeredId = request;
  if (requestOnShow?.id === request) showConsent(null);
});

byId("confirm-yes").onclick = giveConsent("yes");
byId("confirm-always").onclick = giveConsent("always");
byId("confirm-no").onclick = byId("confirm").oncancel = giveConsent("no");
byId("confirm").onclose = () => requestOnShow && openConsent(); // A browser may close it on Escape regardless.
byId("confirm-stop").onclick = action(() => api("stop", {}));
