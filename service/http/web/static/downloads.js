// Downloads from the server.
import { call } from "./api.js";

const DOWNLOAD_MS = 60000; // for the browser to take a download before its address is revoked. A judgement

// Saves what a path gives as a file, under the server's name for it unless `name` is given.
// A plain link could not carry the key.
export const download = (path, name) => call(path, {}, (reply) => save(reply, name));

async function save(reply, name) {
  const disposition = reply.headers.get("Content-Disposition");
  // filename*=utf-8''caf%C3%A9.km.txt, or filename="menu.km.txt"
  const [, encoded, plain] = disposition.match(/filename\*=utf-8''(.+)|filename="(.+)"/i);
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: name ?? plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}
