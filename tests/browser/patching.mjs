// Later versions of a program, made by changing some of its bytes.

/** A copy with `to` written over the first `from`. */
export function patched(bytes, from, to) {
  const copy = Buffer.from(bytes);
  Buffer.from(to).copy(copy, copy.indexOf(Buffer.from(from)));
  return copy;
}

/** A copy of one of the native fixtures whose port is 4444, and no longer 8443. */
export const withOtherPort = (bytes) => patched(bytes, [0xfb, 0x20, 0, 0], [0x5c, 0x11, 0, 0]);
