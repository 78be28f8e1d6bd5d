import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { type Image, imageTypes } from '../../../contract/common.ts';
import { isRecord, isTooDeep } from '../../../contract/json.ts';
import { limits } from '../../../contract/limits.ts';
import type { ToolResult } from '../../../tools/tool.ts';

interface Part {
  text: string;
  image?: Image;
}

/** A server's answer as the model can read it. What it can't is named, never dropped in silence. */
export async function toResult({ content, structuredContent, isError }: CallToolResult): Promise<ToolResult> {
  const parts = await Promise.all(content.map(toPart));
  if (structuredContent !== undefined && !isHeldBy(content, structuredContent)) {
    const compact = JSON.stringify(structuredContent);
    // What the Host will cut is kept, and can be searched only if it has lines.
    const isLong = compact.length > limits.toolResultLength && !isTooDeep(structuredContent);
    parts.push({ text: isLong ? JSON.stringify(structuredContent, null, 1) : compact });
  }
  const images = parts.flatMap(({ image }) => image ?? []);
  if (images.length > limits.mcpImages) {
    parts.push({ text: `[Only the first ${limits.mcpImages} images are shown.]` });
  }
  const text = parts.map((part) => part.text).join('\n') || '(The tool returned nothing.)';
  return { text, isError, images: images.slice(0, limits.mcpImages) };
}

/** Servers often repeat their data as JSON text; or their text, a block or all blocks, as its only field. */
function isHeldBy(content: ContentBlock[], data: unknown): boolean {
  const texts = content.flatMap((block) => (block.type === 'text' ? block.text : []));
  const values = texts.map(jsonIn);
  const held = [...texts, ...values, ...(content.length > 0 ? [texts, values, content] : [])];
  const fields = isRecord(data) ? Object.values(data) : [];
  const forms = fields.length === 1 ? [data, ...fields] : [data];
  return forms.some((form) => held.some((it) => isDeepStrictEqual(it, form)));
}

/** The JSON that a text is, or that it has between words or in a code fence. */
function jsonIn(text: string): unknown {
  const between = (open: string, close: string): string =>
    text.slice(text.indexOf(open), text.lastIndexOf(close) + 1);
  for (const json of [text, between('{', '}'), between('[', ']')]) {
    try {
      return JSON.parse(json);
    } catch {
      // The next may be.
    }
  }
  return text;
}

function toPart(block: ContentBlock): Part | Promise<Part> {
  switch (block.type) {
    case 'text':
      return block;
    case 'image':
    case 'audio':
      return fromBytes(block.data, block.mimeType);
    case 'resource_link':
      return { text: [`[Resource ${block.uri}]`, block.name, block.description ?? []].flat().join(' ') };
    case 'resource': {
      const { resource } = block;
      const heading = `[Resource ${resource.uri}]\n`;
      if ('text' in resource) return { text: heading + resource.text };
      return fromBytes(resource.blob, resource.mimeType).then((it) => ({ ...it, text: heading + it.text }));
    }
  }
}

/** An image goes by its bytes, not its label: a provider would refuse every later request over a wrong one. */
async function fromBytes(base64: string, label = 'data'): Promise<Part> {
  const bytes = Buffer.from(base64, 'base64');
  if (label.startsWith('text/')) return { text: bytes.toString() };
  const { default: imageType } = await import('image-type');
  const mediaType = (await imageType(bytes))?.mime;
  if (!mediaType || !imageTypes.includes(mediaType) || bytes.length > limits.imageBytes) {
    return { text: `[${label} of ${bytes.length} bytes, which cannot be shown]` };
  }
  return {
    text: `[${mediaType}, ${bytes.length} bytes]`,
    image: { mediaType, data: bytes.toString('base64') },
  };
}
