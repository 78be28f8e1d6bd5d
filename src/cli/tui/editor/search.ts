import type { Choice } from '../../../client/prompts.ts';
import type { App } from '../app.ts';
import { isFor } from '../keymap.ts';
import type { Key } from '../keys.ts';
import { Picker } from '../picker.ts';
import type { Editor } from './editor.ts';
import { allInputs } from './history.ts';

const title = 'Earlier messages';

/** The editor's history, newest first, narrowed to the messages that hold every word typed. */
class HistorySearch extends Picker<string> {
  private found?: { history: string[]; query: string; choices: Choice<string>[] };

  constructor(private readonly editor: Editor) {
    super({ title, choices: [], isGrowing: true });
  }

  override get choices(): Choice<string>[] {
    const { history, marks } = this.editor;
    const query = this.filter.text.trim().toLowerCase();
    if (this.found?.history === history && this.found.query === query) return this.found.choices;
    const words = query.split(/\s+/);
    const choices = history.toReversed().flatMap((value) => {
      const text = marks.expand(value);
      const lower = text.toLowerCase();
      return words.every((word) => lower.includes(word))
        ? { value, label: excerpt(text, lower.indexOf(words[0] ?? '')) }
        : [];
    });
    this.found = { history, query, choices };
    return choices;
  }

  override press(key: Key): boolean {
    return super.press(isFor('searchHistory', key) ? { name: 'down' } : key);
  }
}

/** About a line of it, with the match in sight. */
function excerpt(text: string, match: number): string {
  const from = match < 40 ? 0 : match - 20;
  const to = from + 120;
  return `${from > 0 ? '…' : ''}${text.slice(from, to).replace(/\s+/g, ' ')}${to < text.length ? '…' : ''}`;
}

/** Puts the chosen message in the editor, unsent. Older Sessions are read while the list is open. */
export async function searchHistory(app: App): Promise<void> {
  const search = new HistorySearch(app.editor);
  const chosen = app.choose(search);
  if (app.isConnected) app.attempt(() => readOlder(app, search));
  else search.offer.title = `${title}, but not the older ones, since the Host is out of reach`;
  const [text = ''] = await chosen;
  app.editor.recallText(text);
}

async function readOlder(app: App, search: HistorySearch): Promise<void> {
  search.offer.title = `${title} (reading older ones…)`;
  try {
    for await (const texts of allInputs(app.client, app.projectId)) {
      if (app.menu !== search) return;
      app.editor.addOlder(texts);
    }
  } finally {
    search.offer.title = title;
  }
}
