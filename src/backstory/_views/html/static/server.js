// Requests to our server. No other script knows of the token, and a server that uses cookies simply gives none.
//
// A token in the address is this tab's alone until the server has accepted it. It then moves to storage, for every
// tab; no other port can read that. Where storage is blocked it stays in the address.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone; // a team server draws times in it
let given = new URLSearchParams(location.search).get("token");
let isUntried = Boolean(given);

function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function settleToken(isAccepted) {
  isUntried = false;
  try {
    if (isAccepted) storage().setItem("token", given);
    const address = new URL(location);
    address.searchParams.delete("token");
    history.replaceState(history.state, "", address);
  } catch {
    for (const link of document.querySelectorAll('a[href^="/"]')) link.search = new URLSearchParams({ token: given });
  }
}

// Someone may follow a link to another page before the first answer has come.
addEventListener("click", ({ target }) => {
  const link = isUntried && target.closest('a[href^="/"]');
  if (link) link.search = new URLSearchParams([...new URLSearchParams(link.search), ["token", given]]);
});

/** Calls `callback` when another tab has been let in with a new token. */
export function onNewToken(callback) {
  addEventListener("storage", ({ key, newValue }) => key === "token" && newValue && callback());
}

onNewToken(() => (given = isUntried ? given : null));

class Failure extends Error {
  /** The status is 0 if the server did not answer. */
  constructor(status, message = "backstory is not answering; is it still running?") {
    super(message);
    this.status = status;
  }
}

const unanswered = (signal) => (error) => {
  throw signal?.aborted ? error : new Failure(0);
};

export async function request(name, { query = {}, body, signal } = {}) {
  const filled = Object.entries(query).filter(([, value]) => value !== "");
  const token = given ?? storage()?.getItem("token");
  const response = await fetch(`/fragments/${name}?${new URLSearchParams(filled)}`, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Backstory-Time-Zone": zone, ...(token && { Authorization: `Bearer ${encodeURIComponent(token)}` }) },
    signal,
  }).catch(unanswered(signal));
  if (isUntried) settleToken(response.status !== 401);
  if (response.ok) return response;
  if (response.headers.has("Backstory-Signed-Out")) {
    location.reload(); // a team server then shows its sign-in page at this address
    return new Promise(() => {});
  }
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Failure(response.status, error);
}

export async function fragment(name, options) {
  const template = document.createElement("template");
  template.innerHTML = await (await request(name, options)).text().catch(unanswered(options?.signal));
  return template.content;
}
