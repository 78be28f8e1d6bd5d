import { guardEvents } from '../hooks/declared.ts';
import { configPart, type Modules, modulesPart, type Part, sorted } from './parts.ts';

/** What of a Project's config only restricts, if anything does. */
export function restrictionsIn(config: unknown): object | undefined {
  const { execPolicy, denyRead, permissionMode, sandbox } = Object(config);
  const { forbid, prompt } = Object(execPolicy);
  const kept = {
    execPolicy: (forbid || prompt) && { forbid, prompt },
    denyRead,
    permissionMode: permissionMode === 'plan' || permissionMode === 'ask' ? permissionMode : undefined,
    sandbox: sandbox === 'required' ? sandbox : undefined,
  };
  return Object.values(kept).some(Boolean) ? JSON.parse(JSON.stringify(kept)) : undefined;
}

/** Whether a change drops a rule, a module or a hook that guards, or chooses another mode. */
export function loosens(name: string, from: Part, to: Part): boolean {
  const kept = guardsIn(name, to);
  return guardsIn(name, from).some((guard) => !kept.includes(guard));
}

function guardsIn(name: string, { value }: Part): string[] {
  if (name === modulesPart) return (value as Modules | undefined)?.modules ?? [];
  const { execPolicy, denyRead, permissionMode, sandbox, hooks, disableAllHooks } = Object(value);
  const ofHooks = guardEvents.flatMap((event) =>
    [Object(hooks)[event] ?? []].flat().map((group) => JSON.stringify([event, sorted(group)])),
  );
  // The switch reaches the guards of other files too.
  if (name !== configPart) return disableAllHooks ? [] : ['hooks are on', ...ofHooks];
  const { forbid, prompt } = Object(execPolicy);
  const rules = Object.entries({ forbid, prompt, denyRead, modes: [[permissionMode, sandbox]] }).flatMap(
    ([key, list = []]) => list.map((it: unknown) => JSON.stringify([key, it])),
  );
  return [...rules, ...ofHooks];
}
