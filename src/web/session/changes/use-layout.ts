import { type RefCallback, useCallback, useState } from 'react';

/** In pixels: the file list, and two columns of some 40 characters. */
const roomForTwo = 900;

interface Layout {
  /** The `ref` of the box whose width decides. */
  measure: RefCallback<HTMLElement>;
  isWide: boolean;
  isSplit: boolean;
  toggle(): void;
}

/** Side by side where there is room. A person's choice is kept, for a wide screen and a narrow one apart. */
export function useLayout(): Layout {
  const [isWide, setWide] = useState(true);
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const measure = useCallback((box: HTMLElement | null) => {
    if (!box) return undefined;
    const observer = new ResizeObserver(() => setWide(box.clientWidth >= roomForTwo));
    observer.observe(box);
    return () => observer.disconnect();
  }, []);
  const key = `troupe.review.split.${isWide ? 'wide' : 'narrow'}`;
  const isSplit = choices[key] ?? (localStorage.getItem(key) ?? String(isWide)) === 'true';
  function toggle(): void {
    setChoices({ ...choices, [key]: !isSplit });
    try {
      localStorage.setItem(key, String(!isSplit));
    } catch {
      // With the storage full, it holds until the panel is closed.
    }
  }
  return { measure, isWide, isSplit, toggle };
}
