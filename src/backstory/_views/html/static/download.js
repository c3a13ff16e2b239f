// An export is fetched with the token, and saved from memory.

import { toast } from "./notices.js";
import { request } from "./server.js";

export async function download(route, query, name) {
  toast("Exporting…");
  const { text, note } = await (await request(route, { query })).json();
  save(new Blob([text], { type: "application/octet-stream" }), name, note);
}

export async function downloadPack(route, query, name) {
  toast("Packing…");
  const response = await request(route, { query });
  save(await response.blob(), name, decodeURIComponent(response.headers.get("Backstory-Note")));
}

function save(blob, name, note) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  toast(`Saved ${name}. ${note}`);
}
