// The dialog in which the user allows or refuses one call.
const READING_MILLISECONDS = 700; // Longer than a double click, which must not allow the next call too.
let requestOnShow = null;
let answeredId = null;

function showConsent(request) {
  if (request?.id === answeredId) request = null;
  if (request?.id === requestOnShow?.id) return;
  requestOnShow = request;
  if (!request) return byId("confirm").close();
  const allowing = [byId("confirm-yes"), byId("confirm-always")];
  const place = request.total > 1 ? ` (${request.number} of ${request.total})` : "";
  const rows = Object.entries(request.arguments).flatMap(([name, value]) => labelled(name, value || '""'));
  byId("confirm-title").textContent = `Allow ${request.tool}?${place}`;
  byId("confirm-why").textContent = request.is_known_to_write ? "This call changes something." : "This tool does not say whether it changes anything.";
  byId("confirm-call").replaceChildren(...(rows.length ? rows : ["It has no arguments."]));
  byId("confirm-always").hidden = request.is_known_to_write;
  allowing.forEach((button) => (button.disabled = true));
  setTimeout(() => allowing.forEach((button) => (button.disabled = requestOnShow !== request && button.disabled)), READING_MILLISECONDS);
  if (!byId("confirm").open) byId("confirm").showModal();
}

const giveConsent = (consent) => action(async (event) => {
  if (!requestOnShow || event.detail > 1) return;
  const request = requestOnShow.id;
  await api("confirm", { request, consent });
  answeredId = request;
  if (requestOnShow?.id === request) showConsent(null);
});

byId("confirm-yes").onclick = giveConsent("yes");
byId("confirm-always").onclick = giveConsent("always");
byId("confirm-no").onclick = byId("confirm").oncancel = giveConsent("no");
byId("confirm-stop").onclick = action(() => api("stop", {}));
