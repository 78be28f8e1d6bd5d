import { createElement, type ReactNode } from 'react';

/**
 * Long text as many elements, which read and copy as one. Chromium wraps a single run of text that often
 * changes font, as at each emoji, in quadratic time.
 */
export function inPieces(text: string): ReactNode {
  const pieces = text.match(/.{1,1000}\S{0,100}/gsu) ?? [];
  return pieces.length > 1 ? pieces.map((piece, key) => createElement('span', { key }, piece)) : text;
}
