import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Page } from 'playwright-core';

const axeSource = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** What axe-core finds that is serious or critical, in both themes. */
export async function axeFaults(page: Page): Promise<string[]> {
  // A script tag would breach the page's policy.
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axeSource);
  return page.evaluate(async () => {
    const faults: string[] = [];
    const { dataset } = document.documentElement;
    // Only colours differ between the themes.
    for (const [theme, runOnly] of [['dark', ['color-contrast', 'link-in-text-block']], ['light']] as const) {
      dataset.theme = theme;
      const ending = document
        .getAnimations()
        .filter((it) => it.effect?.getComputedTiming().endTime !== Infinity);
      for (const animation of ending) animation.finish();
      const { violations } = await window.axe.run({ runOnly, resultTypes: ['violations'], preload: false });
      for (const { id, nodes } of violations) {
        for (const { impact, target, failureSummary } of nodes) {
          if (impact === 'serious' || impact === 'critical')
            faults.push(`${id} in ${theme} at ${target}: ${failureSummary.split('\n')[1]}`);
        }
      }
    }
    return faults;
  });
}

/** Controls that are too small for a finger or for their text, hints that name a key, and a page too wide. */
export function touchFaults(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const faults: string[] = [];
    const within = [...document.querySelectorAll<HTMLElement>('dialog[open]')].at(-1) ?? document.body;
    const controls =
      'a, button, input:enabled, select, textarea, summary, [role=option], [role=tab], [role=treeitem]';
    for (const control of within.querySelectorAll<HTMLElement>(controls)) {
      const { display, overflowX } = getComputedStyle(control);
      // A link in a sentence has the height of its line.
      if (!control.checkVisibility() || display === 'inline') continue;
      const name = `${control.localName}.${control.className} "${control.ariaLabel ?? control.textContent}"`;
      const isTick = control.matches('[type=checkbox], [type=radio]');
      const { width, height } = ((isTick && control.closest('label')) || control).getBoundingClientRect();
      // A diff's line number is as high as its line, which WCAG's 24 px must allow.
      if (width < 43.5 || height < (control.matches('.review-number') ? 24 : 43.5))
        faults.push(`${name} is ${Math.round(width)}×${Math.round(height)}`);
      if (
        control.matches('a, button') &&
        overflowX === 'visible' &&
        control.scrollWidth > control.clientWidth + 1
      )
        faults.push(`${name} spills`);
    }
    const hints = [...within.querySelectorAll('[placeholder]')].map((it) => it.getAttribute('placeholder'));
    // biome-ignore lint/performance/useDomNodeTextContent: only what is shown counts
    const keys = [within.innerText, ...hints].join('\n').match(/.*(\b(Ctrl|Alt|Shift|Esc)\b|⌘).*/g) ?? [];
    faults.push(...keys.map((line) => `"${line}" names a key`));
    if (document.documentElement.scrollWidth > document.documentElement.clientWidth)
      faults.push('It is too wide');
    return faults;
  });
}
