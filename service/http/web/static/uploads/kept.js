// Uploads that have not become a finished job, kept in the browser with their files so that a reload loses none.
// A browser may forbid storage, or have no room. Each function then does nothing.
import { recall } from "../dom.js";

const LARGEST_FILE = 256 * 2 ** 20; // bytes. Of a larger one, only the name is kept. A judgement
const KEY_ID_LENGTH = "tonle_0123456789ab".length; // what comes before a key's secret

const owner = () => (recall("key") ?? "").slice(0, KEY_ID_LENGTH);

function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

let database;
async function withStore(action) {
  try {
    database ??= finished(Object.assign(indexedDB.open("tonle"), {
      onupgradeneeded: ({ target }) => target.result.createObjectStore("uploads", { keyPath: "id" }),
    }));
    return await finished(action((await database).transaction("uploads", "readwrite").objectStore("uploads")));
  } catch {
    return undefined;
  }
}

export const canBeKept = (file) => file?.size <= LARGEST_FILE;

export function keep(upload) {
  const file = canBeKept(upload.file) ? upload.file : undefined;
  return withStore((store) => store.put({ ...upload, file, owner: owner() }));
}

export const forget = (id) => withStore((store) => store.delete(id));

// Those of the present key, and those from before there was one.
export async function keptUploads() {
  const all = await withStore((store) => store.getAll()) ?? [];
  return all.filter((upload) => ["", owner()].includes(upload.owner));
}
