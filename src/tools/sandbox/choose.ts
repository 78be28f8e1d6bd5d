import type { Env } from '../../contract/common.ts';
import { bubblewrap } from './bubblewrap.ts';
import { explainDenial } from './explain.ts';
import type { Confinement } from './layout.ts';
import { probeSandbox } from './probe.ts';
import { noSandbox, type Sandbox } from './sandbox.ts';
import { seatbelt } from './seatbelt.ts';

/** This machine's sandbox or, where it has none, one that confines nothing and says why. */
export async function chooseSandbox(confinement: Confinement, hostEnv: Env): Promise<Sandbox> {
  const probe = await probeSandbox(hostEnv);
  if ('reason' in probe) return { ...noSandbox, observation: { state: 'fallback', reason: probe.reason } };
  const wrap = probe.backend === 'bubblewrap' ? bubblewrap : seatbelt;
  return {
    observation: { state: 'applied', backend: probe.backend },
    async prepare(argv, env) {
      const prepared = await wrap(confinement, argv, env);
      return { ...prepared, argv: [...probe.argv, ...prepared.argv] };
    },
    explain: (output) => explainDenial(output, confinement),
  };
}
