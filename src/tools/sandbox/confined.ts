import { join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import type { SandboxObservation } from '../../contract/statistics.ts';
import { oneLine } from '../../contract/text.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { explained } from '../../system/own-fault.ts';
import { requireFolder } from '../project-folder.ts';
import { hiddenPaths } from '../secrets/hidden-paths.ts';
import { storePlaces } from '../secrets/stores.ts';
import { bubblewrap } from './bubblewrap.ts';
import { cachesIn } from './caches.ts';
import { withheldFrom } from './describe.ts';
import { explainDenials, type Surroundings } from './explain.ts';
import { frozenFolders } from './frozen.ts';
import { excludesFor } from './git-excludes.ts';
import { Installs } from './installs.ts';
import { type Confinement, layOut } from './layout.ts';
import type { Network } from './network/network.ts';
import { Traffic } from './network/traffic.ts';
import type { Backend } from './probe.ts';
import { usesGit } from './repository.ts';
import type { PreparedCommand, Sandbox, ShellCommand } from './sandbox.ts';
import { seatbelt } from './seatbelt.ts';

/** One command in this machine's sandbox. */
export class Confined implements Sandbox {
  readonly observation: SandboxObservation;
  #surroundings: Surroundings | undefined;
  #traffic: Traffic | undefined;

  constructor(
    private readonly backend: Backend,
    readonly confinement: Confinement,
  ) {
    this.observation = { state: 'applied', backend: backend.backend };
  }

  async prepare(given: ShellCommand): Promise<PreparedCommand> {
    const { session, workDir, network } = this.confinement;
    requireFolder(workDir);
    const share = await session.join(network === 'proxy' ? this.backend : undefined);
    try {
      const prepared = await this.#wrap(given, share.tempDir, share.network);
      if (share.problem) this.#traffic?.note(`This command had no network: ${explained(share.problem)}`);
      return { ...prepared, dispose: () => prepared.dispose().finally(share.leave) };
    } catch (error) {
      share.leave();
      throw error;
    }
  }

  async settle(hasFailed: boolean): Promise<void> {
    await this.#traffic?.settle(hasFailed);
  }

  explain(output: string, hasFailed: boolean): string[] {
    if (!this.#surroundings) return [];
    return [...(this.#traffic?.takeNotes() ?? []), ...explainDenials(output, hasFailed, this.#surroundings)];
  }

  async #wrap(given: ShellCommand, tempDir: string, network: Network | undefined): Promise<PreparedCommand> {
    const { confinement, backend } = this;
    const { shell, command, background } = given;
    const traffic = new Traffic(given, confinement);
    this.#traffic = traffic;
    // It takes the kernel a while to list the user's ports, so that goes on while the process is made.
    const ready = network?.refresh();
    const [hidden, caches] = await Promise.all([
      hiddenPaths({ ...confinement, env: given.env }),
      cachesIn(confinement, { ...given, backend, tempDir, proxyUrl: network?.proxyUrl }),
    ]);
    // Nobody could tell such a job's changes to git's config from the person's own.
    const isGitReadOnly = background && !usesGit(command);
    const layout = layOut(confinement, { tempDir, hidden, caches: caches.areas, isGitReadOnly });
    const linked = await unlessAborted(Installs.of(layout.workDir).separate(backend, layout), given.signal);
    if (linked) {
      for (const path of linked.folders) layout.areas.push({ path, access: 'read' });
      traffic.note(
        `${linked.folders.join(', ')} was read-only. Its files may be hard links to the user's own store of packages, and could not be replaced with copies: ${oneLine(linked.problem, 300)}`,
      );
    }
    const hasMounts = backend.backend === 'bubblewrap';
    if (hasMounts)
      layout.areas.push(...excludesFor(layout.areas, join(confinement.session.cacheDir, 'excludes')));
    const frozen =
      hasMounts && background ? await frozenFolders(storePlaces(confinement.hostEnv, given.env), layout) : [];

    const withheld = withheldFrom(given.env, confinement.variables, network !== undefined);
    const passed = Object.entries(given.env).filter(([name]) => !withheld.includes(name));
    const env: Env = { ...Object.fromEntries(passed), ...caches.env, ...network?.variables };
    this.#surroundings = {
      ...confinement,
      command,
      hidden,
      withheld,
      isGitReadOnly,
      layout,
      joined: network,
    };

    const hasNetwork = network !== undefined || confinement.network === 'open';
    const wrapped = hasMounts
      ? bubblewrap(layout, env, hasNetwork, frozen)
      : seatbelt(layout, env, hasNetwork ? confinement.network : 'none');
    return {
      wrapper: [...(network?.entry ?? []), ...backend.argv, ...wrapped.argv, '--'],
      argv: [shell, '-c', command],
      env: wrapped.env,
      async attach(running) {
        traffic.running = running;
        network?.add(traffic);
        await ready;
      },
      async dispose() {
        traffic.end();
        await network?.remove(traffic);
      },
    };
  }
}
