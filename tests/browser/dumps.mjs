// A 64-bit PE file as a sandbox finds it in memory.

const BASE = 0x7ff6_1234_0000n;

/** Mapped, rebased, with its import addresses filled in and its stamp zeroed. */
export function dumpOf(pe) {
  const header = pe.readUInt32LE(0x3c);
  const optional = header + 24;
  const image = Buffer.alloc(pe.readUInt32LE(optional + 56));
  pe.copy(image, 0, 0, pe.readUInt32LE(optional + 60));
  for (let index = 0; index < pe.readUInt16LE(header + 6); index++) {
    const section = optional + pe.readUInt16LE(header + 20) + 40 * index;
    const [size, address, stored, offset] = [8, 12, 16, 20].map((field) => pe.readUInt32LE(section + field));
    pe.copy(image, address, offset, offset + Math.min(size, stored));
  }
  const directory = (index) => [0, 4].map((field) => pe.readUInt32LE(optional + 112 + 8 * index + field));

  const shift = BASE - pe.readBigUInt64LE(optional + 24);
  const [relocations, length] = directory(5);
  for (let block = relocations; block < relocations + length; block += image.readUInt32LE(block + 4)) {
    for (let entry = block + 8; entry < block + image.readUInt32LE(block + 4); entry += 2) {
      const at = image.readUInt32LE(block) + (image.readUInt16LE(entry) & 0xfff);
      if (image.readUInt16LE(entry) >> 12 === 10) image.writeBigUInt64LE(image.readBigUInt64LE(at) + shift, at);
    }
  }
  image.writeBigUInt64LE(BASE, optional + 24);

  for (let library = directory(1)[0]; image.readUInt32LE(library + 16); library += 20) {
    for (let slot = image.readUInt32LE(library + 16); image.readBigUInt64LE(slot); slot += 8) {
      image.writeBigUInt64LE(0x7ffb_0000_0000n + BigInt(48 * slot), slot);
    }
  }
  image.writeUInt32LE(0, header + 8);
  return image;
}
