// Downloads from the server.
import { call } from "./api.js";

const DOWNLOAD_MS = 60000; // for the browser to take a download before its address is revoked. A judgement

// Saves what a path gives as a file, under the server's name for it unless `name` is given.
// A plain link could not carry the key.
export const download = (path, name) => call(path, {}, (reply) => save(reply, name));

async function save(reply, name) {
  const disposition = reply.headers.get("Content-Disposition");
  // filename="menu.km.txt", and after it filename*=utf-8''caf%C3%A9.km.txt if the name is not plain
  const encoded = disposition.match(/filename\*=utf-8''(.+)/i)?.[1];
  const sent = encoded ? decodeURIComponent(encoded) : disposition.match(/filename="(.+)"/i)[1];
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: name ?? sent }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
