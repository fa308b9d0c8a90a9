// Makes stored work unreadable once it is erased.
//
// Chromium leaves what was deleted from IndexedDB in its files, but it does remove an entry of the Cache API. So there
// each record is encrypted, under a key of its own that is such an entry. Firefox and WebKit remove a deleted database's
// files, and WebKit's Cache API lies in a folder that may be purged, so there a record needs no key.

/** @typedef {{bytes: ArrayBuffer, iv?: Uint8Array<ArrayBuffer>}} Stretch Part of a record, encrypted if it has an IV. */

const KEYS = "stemma-keys";
const STRETCH_BYTES = 4 << 20;

// Only Chromium has this, and only where it has the Cache API and Web Crypto too.
const needsKeys = "userAgentData" in navigator;

/**
 * An entry must have an HTTP address, which is never asked for.
 * @param {string} record
 */
const addressOf = (record) => `https://stemma.invalid/${record}`;

/**
 * @param {string} record
 * @returns {Promise<CryptoKey | undefined>}
 */
async function keyOf(record) {
  const entry = await caches.match(addressOf(record), { cacheName: KEYS });
  return entry && crypto.subtle.importKey("raw", await entry.arrayBuffer(), "AES-GCM", false, ["encrypt", "decrypt"]);
}

/**
 * Cuts a blob into stretches, each short enough to store without stalling the page.
 * @param {string} record
 * @param {Blob} blob
 * @returns {Promise<Stretch[]>}
 */
async function seal(record, blob) {
  if (needsKeys && !(await keyOf(record))) {
    await (await caches.open(KEYS)).put(addressOf(record), new Response(crypto.getRandomValues(new Uint8Array(32))));
  }
  const key = needsKeys ? await keyOf(record) : undefined;
  if (needsKeys && !key) throw new Error("the record has just been removed");
  const stretches = [];
  for (let start = 0; start < blob.size; start += STRETCH_BYTES) {
    const bytes = await blob.slice(start, start + STRETCH_BYTES).arrayBuffer();
    const iv = crypto.getRandomValues(new Uint8Array(12));
    stretches.push(key ? { iv, bytes: await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, bytes) } : { bytes });
  }
  return stretches;
}

/**
 * @param {string} record
 * @param {Stretch[]} stretches
 * @returns {Promise<Blob>}
 */
async function unseal(record, stretches) {
  const key = stretches.some(({ iv }) => iv) ? await keyOf(record) : undefined;
  const parts = [];
  for (const { bytes, iv } of stretches) {
    if (iv && !key) throw new Error("its key is gone");
    parts.push(new Blob([iv && key ? await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, bytes) : bytes]));
  }
  return new Blob(parts);
}

/**
 * Removes the key of one record, or of all.
 * @param {string} [record]
 */
async function forgetKeys(record) {
  if (!needsKeys || !(await caches.has(KEYS))) return;
  const keys = await caches.open(KEYS);
  // A deleted cache keeps its files while the page holds it, so the entries go first.
  for (const address of record ? [addressOf(record)] : await keys.keys()) await keys.delete(address);
  if (!record) await caches.delete(KEYS);
}

export const sealing = { seal, unseal, forgetKeys };
