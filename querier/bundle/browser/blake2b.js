// BLAKE2b (RFC 7693) with a digest of 8 bytes, by which the index names a stem. Web Crypto lacks it.

const BLAKE_IV = [
  0x6a09e667f3bcc908n,
  0xbb67ae8584caa73bn,
  0x3c6ef372fe94f82bn,
  0xa54ff53a5f1d36f1n,
  0x510e527fade682d1n,
  0x9b05688c2b3e6c1fn,
  0x1f83d9abfb41bd6bn,
  0x5be0cd19137e2179n,
];
// For each round, the order in which it reads the 16 words of the block.
const BLAKE_ROUNDS = (
  "0123456789abcdef ea489fd61c02b753 b8c052fdae367194 7931dcbe265a40f8 905724afe1bc683d " +
  "2c6a0b834d75fe19 c51fed4a0763928b db7ec13950f4862a 6fe9b308c2d714a5 a2847615fb9e3cd0"
).split(" ");
// The four words of the state that each step mixes: its columns, then its diagonals.
const BLAKE_STEPS = "048c 159d 26ae 37bf 05af 16bc 278d 349e".split(" ");

/** @param {string} digits */
const fromHex = (digits) => [...digits].map((digit) => Number.parseInt(digit, 16));

/**
 * The first four bytes of the digest, as a big-endian number. It reads one block, so 128 bytes at most.
 * @param {string} text
 */
export function keyOf(text) {
  const block = new BigUint64Array(16);
  const { written } = new TextEncoder().encodeInto(text, new Uint8Array(block.buffer));
  const start = BLAKE_IV[0] ^ 0x01010008n;
  const state = BigUint64Array.of(start, ...BLAKE_IV.slice(1), ...BLAKE_IV);
  state[12] ^= BigInt(written);
  state[14] = ~state[14];
  /** @param {number} to @param {number} from @param {bigint} bits */
  const mix = (to, from, bits) => {
    const mixed = state[to] ^ state[from];
    state[to] = (mixed >> bits) | (mixed << (64n - bits));
  };
  for (let round = 0; round < 12; round++) {
    const order = fromHex(BLAKE_ROUNDS[round % 10]);
    for (let half = 0; half < 16; half++) {
      const [a, b, c, d] = fromHex(BLAKE_STEPS[half >> 1]);
      state[a] += state[b] + block[order[half]];
      mix(d, a, half % 2 ? 16n : 32n);
      state[c] += state[d];
      mix(b, c, half % 2 ? 63n : 24n);
    }
  }
  state[0] ^= start ^ state[8];
  return new DataView(state.buffer).getUint32(0);
}
