// Which efforts each family of models takes, since one that it does not know is a refused request.
import type { Effort } from '../../contract/settings.ts';

const scale = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Level = (typeof scale)[number];
export type ChosenEffort = Exclude<Effort, 'auto'>;

/** The first match counts. No levels means that the model does not reason. */
const families: [RegExp, Level[]][] = [
  [/gpt-[34]|gpt-.*-chat|gemini-(1\.|2\.0)/, []],
  [/gpt-5-pro/, ['high']],
  [/gpt-5\.\d+-pro/, ['medium', 'high', 'xhigh']],
  [/gpt-5(\.1)?-codex|gpt-oss|(^|\/)o\d/, ['low', 'medium', 'high']],
  [/gpt-5\.\d+-codex/, ['low', 'medium', 'high', 'xhigh']],
  [/gpt-5(-|$)/, ['minimal', 'low', 'medium', 'high']],
  [/gpt-5\.1/, ['none', 'low', 'medium', 'high']],
  [/gpt-5\.[2-5]/, ['none', 'low', 'medium', 'high', 'xhigh']],
  [/gpt-5|gpt-6-(sol|luna)|gpt-6\.1-terra/, ['none', 'low', 'medium', 'high', 'xhigh', 'max']],
  [/gpt-\d/, ['low', 'medium', 'high', 'xhigh', 'max']],
  [/gemini-3-pro/, ['low', 'high']],
  [/gemini-3(-flash|.*-flash-lite)/, ['minimal', 'low', 'medium', 'high']],
  [/gemini-4-(hydrogen|neon)/, ['low', 'medium', 'high', 'xhigh']],
  [/gemini-/, ['low', 'medium', 'high']],
  [/kimi-k3|glm-5\.3/, ['low', 'high', 'max']],
];

/** For a model of no known family: what servers of the chat protocol commonly take. */
export const commonLevels: Level[] = ['none', 'low', 'medium', 'high'];

export function levelsOf(model: string): Level[] | undefined {
  const name = model.toLowerCase();
  return families.find(([pattern]) => pattern.test(name))?.[1];
}

/** The lowest of `levels` that gives at least `effort`, else the highest. */
export function nearestLevel<L extends Level>(effort: ChosenEffort, levels: readonly L[]): L | undefined {
  const wanted = scale.indexOf(effort === 'off' ? 'none' : effort);
  return levels.find((level) => scale.indexOf(level) >= wanted) ?? levels.at(-1);
}

/** For models that count their thinking in tokens. All of them take this range. */
export const thinkingBudgets: Record<ChosenEffort, number> = {
  off: 0,
  minimal: 1024,
  low: 4096,
  medium: 8192,
  high: 16_384,
  max: 24_576,
};
