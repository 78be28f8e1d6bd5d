import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { saveFile } from '../support/files.ts';

export const asks = { config: { permissionMode: 'ask' } };
export const never = new Promise(() => {});
/** One red pixel. */
export const png =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

export const pane = (page: Page) => page.locator('.session-pane');
export const editor = (page: Page) => page.getByRole('textbox', { name: 'Message', exact: true });
export const button = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true });
export const row = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text });
export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 15_000 });
export const typed = (page: Page) => eventually(() => editor(page).inputValue());

export function save(workDir: string, path: string, text: string) {
  saveFile(join(workDir, path), text);
}

export async function say(page: Page, text: string, key = 'Enter') {
  // A dialog that has yet to close would get the keys.
  await page.locator('dialog:modal').waitFor({ state: 'detached' });
  await editor(page).fill(text);
  await editor(page).press(key);
}

/** Gives the editor a file, as a paste or a drop would. */
export function give(page: Page, how: 'paste' | 'drop', type = 'image/png', content = png) {
  return editor(page).evaluate(
    (element, { how, type, png }) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))], 'dot', { type }));
      const init = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
      element.dispatchEvent(how === 'paste' ? new ClipboardEvent(how, init) : new DragEvent(how, init));
    },
    { how, type, png: content },
  );
}
