import { type JsonObject, type JsonValue, parse } from 'jsonc-morph';
import { isRecord } from '../../contract/json.ts';
import type { Json } from './validate.ts';

/** Applies a JSON merge patch to a config's text. Its comments, commas and line ends stay. */
export function editConfig(text: string, patch: Json): string {
  const root = parse(text);
  mergeInto(root.asObjectOrForce(), patch);
  return root.toString();
}

function mergeInto(object: JsonObject, patch: Json): void {
  for (const [key, value] of Object.entries(patch)) {
    if (value === undefined) continue;
    const property = object.get(key);
    if (value === null) property?.remove();
    else if (isRecord(value)) mergeInto(object.getIfObjectOrForce(key), value);
    else if (property) property.setValue(value as JsonValue);
    else object.append(key, value as JsonValue);
  }
}
