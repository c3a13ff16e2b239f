// The stream of server-sent events. It is fetched, because an EventSource cannot send the token.
//
// A new stream starts by naming everything as news. So any failure has one remedy, which is to connect again.

import { request } from "./server.js";

const RETRY_MILLISECONDS = 1000;
const SILENT_MILLISECONDS = 25_000; // the server speaks every ten seconds, news or not
let following, connection;

/** Calls `listener.rail` and `listener.session` on news; they reject if they could not fetch it.
 * Calls `listener.trouble` with a failure, or with null once the server answers. */
export function follow(id, listener) {
  following = { id, listener };
  reconnect();
}

function reconnect() {
  connection?.abort();
  // A browser allows six connections to one server, so only the tabs in view hold one.
  if (following && !document.hidden) listen(following, (connection = new AbortController()));
}

async function listen({ id, listener }, own) {
  const { signal } = own;
  let timer;
  const fail = (error) => {
    if (signal.aborted) return;
    own.abort();
    listener.trouble(error);
    setTimeout(() => connection === own && reconnect(), RETRY_MILLISECONDS);
  };
  const expectWord = () => {
    clearTimeout(timer);
    timer = setTimeout(fail, SILENT_MILLISECONDS, new Error("the stream is silent"));
  };
  try {
    expectWord();
    for await (const line of lines(await request("live", { query: { id }, signal }))) {
      expectWord();
      listener.trouble(null);
      if (line.startsWith("data: ")) listener[line.slice("data: ".length)]().catch(fail);
    }
    fail(new Error("the stream has ended"));
  } catch (error) {
    fail(error);
  }
  clearTimeout(timer);
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done; ) {
    const whole = (rest + read.value).split("\n");
    rest = whole.pop();
    yield* whole;
  }
}

document.addEventListener("visibilitychange", reconnect);
