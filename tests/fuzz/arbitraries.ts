import fc from 'fast-check';

// biome-ignore format: pieces that mean something to some parser
const piece = fc.constantFrom(
  'a', 'é', '😀', '\ud83d', '\0', '\ufeff', ' ', '\n', '\r', '"', "'", '\\', '{', '}', '[', ']', ',', ':', '/', '..', '%',
  '*', '-', '$&', '$1', '0', '__proto__', 'constructor', 'NEAR(', 'null',
);

export const oddText = fc.oneof(fc.string({ unit: piece }), fc.string({ unit: 'binary' }));
export const oddNumber = fc.oneof(
  fc.nat(9),
  fc.maxSafeInteger(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
);

/** A sound text with a stretch of it cut out, or put in another's place. */
export function damaged(sound: fc.Arbitrary<string>) {
  return fc.tuple(sound, fc.nat(), fc.nat(3), fc.option(piece)).map(([text, place, length, insert]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + (insert ?? '') + text.slice(at + length);
  });
}
