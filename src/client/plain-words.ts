// The Host writes for whoever may be reading: a program's author, or someone at a shell. This fits that to a screen.
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';

export type FaceKind = 'terminal' | 'web' | 'editor';

const inSession = (advice: string): Partial<Record<FaceKind, string>> => ({
  terminal: advice,
  editor: advice,
});

/** What a face says in place of a sentence that names the command, where it has a way of its own. */
const advice: [command: string, instead: Partial<Record<FaceKind, string>>][] = [
  ['trust', { web: "Trust is given on the Project's page." }],
  ['auth login', { web: "Enter a key under Config, on the Project's page." }],
  ['config set', { web: "Change it under Config, on the Project's page." }],
  ['agents ', { web: "The Project's page has the outside agents." }],
  ['mcp list', inSession('/mcp lists the servers.')],
  ['mcp ', { web: "The Project's page has the MCP servers." }],
  ['sessions changes', { web: 'Changes lists its files.', ...inSession('/diff lists its files.') }],
  ['sessions merge', { web: 'Merge it first, or discard its work.' }],
  [
    'projects relocate',
    {
      web: 'If it was moved, choose its new place in the banner.',
      ...inSession('If it was moved, /relocate points the Project at its new place.'),
    },
  ],
  ['daemon start` starts', { terminal: '/reconnect starts one.' }],
];

/** An error or a notice of the Host's, with no id, method or limit's name, and with advice that fits the face. */
export function plainWords(problem: unknown, face: FaceKind): string {
  return causeOf(problem)
    .replace(/ \(([a-z]+[A-Z]\w*)\)/g, (whole, name: string) => (Object.hasOwn(limits, name) ? '' : whole))
    .replace(/ \(troupe (memory|learning) \w+\)/, (_, what: string) =>
      face === 'web' ? '' : what === 'memory' ? ' (/memory)' : ' (/lessons)',
    )
    .split(/(?<=\.\s)(?=[A-Z`])|(?<=\n)/)
    .map((sentence) => {
      const [, instead] =
        advice.find(([command, said]) => said[face] && sentence.includes(`\`troupe ${command}`)) ?? [];
      return instead ? `${instead[face]}${sentence.slice(sentence.trimEnd().length)}` : sentence;
    })
    .join('');
}

/** What went wrong, less the id that was not found and the method whose params were refused. */
export function causeOf(problem: unknown): string {
  const { what, faults } = problem instanceof TroupeError ? problem.details : {};
  if (typeof what === 'string') return `That ${what} can't be found. It may have been removed.`;
  return typeof faults === 'string' ? faults : messageOf(problem);
}
