// Loaded with the first code block that names its language.
import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import { createElement, type ReactNode } from 'react';

const lowlight = createLowlight(common);

export function highlight(text: string, language: string): ReactNode {
  return lowlight.registered(language) ? lowlight.highlight(language, text).children.map(toElement) : text;
}

function toElement(node: RootContent, key: number): ReactNode {
  if (node.type !== 'element') return node.type === 'text' ? node.value : null;
  const className = (node.properties.className as string[]).join(' ');
  return createElement('span', { key, className }, node.children.map(toElement));
}
